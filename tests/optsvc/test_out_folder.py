import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import optsvc
from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.results.out_folder import check_folder, default_folder, folder_name, writing_results
from optsvc.results.staging import staging
from tests.optsvc.studies import complete, user_study

FILES = ("report.html", "trials.csv", "model/model.json")


def fill(folder, study, uid, text=None, then=lambda: None):
    with writing_results(folder, uid, Reporter()) as stage:
        mark = {"study": study, "study_uid": uid, "text": text or uid}
        (stage / "result.json").write_text(json.dumps(mark), "utf-8")
        (stage / "model").mkdir()
        for name in FILES:
            (stage / name).write_text(text or uid, "utf-8")
        then()
    return folder


def texts(folder):
    """What each of the results' files says of the run that wrote it."""
    result = json.loads((folder / "result.json").read_bytes())["text"]
    return {result, *((folder / name).read_text("utf-8") for name in FILES)}


def test_the_default_folder_is_never_anyone_elses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs/dam").mkdir(parents=True)
    Path("runs/dam/notes.txt").touch()
    with pytest.raises(ZeroDivisionError):
        fill(default_folder("dam", "a"), "dam", "a", then=lambda: 1 / 0)
    taken = [fill(default_folder("dam", uid), "dam", uid).name for uid in "aba"]
    assert taken == ["dam-2", "dam-3", "dam-2"]
    assert [path.name for path in Path("runs/dam").iterdir()] == ["notes.txt"]


def test_a_given_folder_keeps_earlier_results_and_the_users_files(tmp_path):
    fill(tmp_path, "first", "a")
    (tmp_path / "model/kept.record").touch()
    (tmp_path / "notes.txt").touch()
    fill(tmp_path, "first", "a")
    fill(tmp_path, "second", "b")
    assert texts(tmp_path) == {"b"} and texts(tmp_path / "earlier/first") == {"a"}
    assert (tmp_path / "earlier/first/model/kept.record").exists()
    assert (tmp_path / "notes.txt").exists()


def test_studies_that_end_together_all_keep_their_results(tmp_path):
    names = "abcdef"
    together = threading.Barrier(len(names))
    with ThreadPoolExecutor(len(names)) as threads:
        list(threads.map(lambda name: fill(tmp_path, name, name, then=together.wait), names))
    kept = [texts(folder) for folder in (tmp_path, *tmp_path.glob("earlier/*"))]
    assert sorted(kept, key=min) == [{name} for name in names]


@pytest.mark.parametrize("name", ["result.json", "predictions.csv", "model"])
def test_a_file_of_the_users_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_bytes(b"[1]")
    for attempt in check_folder, lambda out: fill(out, "dam", "a"):
        with pytest.raises(InputError, match=f"{name} was not written by optsvc"):
            attempt(tmp_path)


@pytest.mark.parametrize("accident", [KeyboardInterrupt, OSError])
def test_an_accident_while_the_report_is_drawn_changes_nothing(
    accident, sqlite, tmp_path, monkeypatch
):
    def draw(*_):
        raise accident

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in out.rglob("*")}

    out = fill(tmp_path / "out", "first", "a")
    before = contents()
    complete(sqlite, user_study(tmp_path, trials=1))
    monkeypatch.setattr("optsvc.reports.tune.write_tune_report", draw)
    with pytest.raises(accident):
        optsvc.report(storage=sqlite.shown_url, out=out)
    assert contents() == before


def interfere(monkeypatch, moves, action):
    """Do something after so many files have been moved into place."""
    left, move = iter(range(moves, -99, -1)), Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (next(left) or action(), move(*paths)))


@pytest.mark.parametrize("moves", range(len(FILES) + 1))
def test_a_move_that_is_cut_short_vouches_for_nothing_and_is_finished_later(
    moves, tmp_path, monkeypatch
):
    fill(tmp_path, "dam", "a", "old")
    interfere(monkeypatch, moves, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fill(tmp_path, "dam", "a", "new")
    report = tmp_path / "report.html"
    assert not (tmp_path / "result.json").exists()
    assert not report.exists() or report.read_bytes() == b"new"
    check_folder(tmp_path)
    assert texts(tmp_path) == {"new"}


def test_ctrl_c_does_not_cut_a_move_short(tmp_path, monkeypatch):
    fill(tmp_path, "dam", "a", "old")
    interfere(monkeypatch, 1, lambda: signal.raise_signal(signal.SIGINT))
    assert texts(fill(tmp_path, "dam", "a", "new")) == {"new"}


def test_results_are_written_in_an_ordinary_folder(tmp_path):
    """On Windows, files that are made in a folder of mode 700 stay private wherever they go."""
    (tmp_path / "ordinary").mkdir()
    with staging(tmp_path) as stage:
        assert stage.stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_a_name_is_one_folder():
    names = ["../../x", "a/b\\c:d", "..", "大坝 1"]
    assert [folder_name(name) for name in names] == ["_.._x", "a_b_c_d", "_", "大坝_1"]


@pytest.mark.parametrize("version", [1, 2])
def test_stored_results_of_each_version_are_known_and_kept(tmp_path, version):
    saved = Path(__file__).with_name("saved") / f"results-{version}.json"
    (tmp_path / "result.json").write_bytes(saved.read_bytes())
    fill(tmp_path, "dam", "another")
    (moved,) = tmp_path.glob("earlier/study-hstt-*/result.json")
    assert json.loads(moved.read_bytes())["format"] == version
