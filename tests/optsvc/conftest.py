import pytest

from optsvc.display.reporters import LogReporter
from optsvc.storage.store import Store
from tests.optsvc.needs import missing
from tests.optsvc.network import pgbouncer, pgbouncer_program, proxy_to
from tests.optsvc.postgres import postgres_folder, postgres_server


@pytest.fixture(scope="session")
def postgres():
    if not postgres_folder():
        missing("PostgreSQL's initdb and pg_ctl")
    # The tests crash the server but never the machine, so no write need wait for the disk.
    with postgres_server(fsync="off") as server:
        yield server


@pytest.fixture
def pooler(postgres):
    """The port of a PgBouncer in transaction mode."""
    if not pgbouncer_program():
        missing("PgBouncer")
    with pgbouncer(postgres, pool_size=2) as port:
        yield port


@pytest.fixture
def proxy(postgres):
    with proxy_to(postgres.port) as between:
        yield between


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
