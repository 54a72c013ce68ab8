import pytest

from optsvc.display.reporters import LogReporter
from optsvc.storage.store import Store
from tests.optsvc.needs import missing
from tests.optsvc.postgres import postgres_folder, postgres_server


@pytest.fixture(scope="session")
def postgres():
    if not postgres_folder():
        missing("PostgreSQL's initdb and pg_ctl")
    # The tests crash the server but never the machine, so no write need wait for the disk.
    with postgres_server(fsync="off") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def storage(request, tmp_path):
    """The address of an empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'studies.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def db(storage):
    database = Store(storage, create=True)
    yield database
    database.close()


@pytest.fixture
def sqlite(tmp_path):
    """For what does not depend on the kind of database."""
    return Store(str(tmp_path / "studies.db"), create=True, reporter=LogReporter())
