import socket
from contextlib import closing

import pytest

from objectives.errors import InputError
from optsvc.storage.address import command_line, parse_address, without_password
from optsvc.storage.store import Store
from tests.optsvc.cli import at_once, optsvc
from tests.optsvc.studies import dam_study, execute, open_study, states, stock, user_study, work


def join(storage, file):
    db = Store(storage, create=True)
    open_study(db, file)
    work(db, file.code)


def test_sixteen_processes_start_at_once_on_an_empty_database(storage, tmp_path):
    assert at_once(16, join, storage, user_study(tmp_path, trials=32)) == [0] * 16
    [study] = Store(storage).progress()
    assert study.complete == study.created == 32


def test_an_unreachable_database_gives_one_line(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{reserved.getsockname()[1]}/studies"
        done = optsvc(
            "worker", "--storage", f"postgresql://u:hunter2@{place}", cwd=tmp_path, check=2
        )
    assert done.stdout == f"error: cannot use postgresql://u@{place}: Connection refused\n"


def test_a_wrong_password_or_database_gives_one_line(postgres):
    wrong = postgres.url("postgres").replace(postgres.password, "hunter2")
    for url, cause in (wrong, "password authentication failed"), (postgres.url("no"), "not exist"):
        with pytest.raises(InputError, match=cause) as error:
            Store(url)
        assert not any(text in str(error.value) for text in ("\n", "hunter2", postgres.password))


def test_a_full_disk_gives_one_line_and_loses_nothing(db, small_dam, tmp_path):
    open_study(db, user_study(tmp_path))
    if db._db.is_sqlite:
        fill, free = "PRAGMA max_page_count = 1", "PRAGMA max_page_count = 1000000"
    else:
        fill = """CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;
            CREATE TRIGGER full_disk BEFORE INSERT ON optsvc_records EXECUTE FUNCTION full_disk()"""
        free = "DROP TRIGGER full_disk ON optsvc_records"
    execute(db, fill)
    with pytest.raises(InputError, match=r"^cannot use .*(disk is full|No space left on device)$"):
        open_study(db, dam_study(small_dam))
    assert len(db.progress()) == 1
    execute(db, free)
    assert open_study(db, dam_study(small_dam)).state == "open"


def test_what_is_not_our_database_is_refused_and_left_alone(tmp_path, sqlite):
    with pytest.raises(InputError, match="holds no studies"):
        Store(str(tmp_path / "typo.db"))
    assert not (tmp_path / "typo.db").exists()
    (tmp_path / "data.csv").write_bytes(b"date,level\n" * 100)
    with pytest.raises(InputError, match="not a database"):
        Store(str(tmp_path / "data.csv"), create=True)
    assert (tmp_path / "data.csv").read_bytes() == b"date,level\n" * 100
    execute(sqlite, "UPDATE optsvc_format SET version = 99")
    with pytest.raises(InputError, match="newer optsvc"):
        Store(sqlite.shown_url)


def test_an_awkward_path_works_as_it_is_shown(tmp_path):
    db = Store(str(tmp_path / "dam {1} 50%25 #é?" / "a.db"), create=True)
    open_study(db, user_study(tmp_path))
    assert len(Store(db.shown_url).progress()) == len(Store(db.secret_url).progress()) == 1


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://u:hunter2@db/x",
        "postgres://u:hun/ter:hunter2@db:5432/x",
        "postgresql+psycopg2://u@db/x?password=hunter2&sslmode=require",
        "postgresql://u:p@hunter2@db/x",
        "postgresql://u:hunter2/x",
        "postgresql:/u:hunter2@db/x",
        "first.last:hunter2@db/x",
        "host=db password=hunter2",
        "mysql://u:hunter2@db/x",
    ],
)
def test_no_form_of_address_shows_its_password(address, monkeypatch):
    try:
        url = parse_address(address)
    except InputError as error:
        shown = str(error)
    else:
        assert "hunter2" in url.password
        monkeypatch.setattr("sys.argv", ["optsvc", "--storage", address, f"--storage={address}"])
        shown = without_password(url) + command_line()
    assert "hunter2" not in shown


def test_processes_set_up_and_share_a_database_through_a_pooler(postgres, pooler, tmp_path):
    address = postgres.new_database().replace(f":{postgres.port}/", f":{pooler}/")
    assert at_once(4, join, address, user_study(tmp_path, trials=24)) == [0] * 4
    with closing(Store(address)) as db:
        [study] = db.progress()
        for _ in range(8):  # the driver would prepare a statement on its fifth use
            assert states(stock(db, study.name).trials) == ["COMPLETE"] * 24
