import json
from pathlib import Path

import pytest

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.results.out_folder import claim_folder, folder_name, staging


def fill(folder, study, uid):
    with staging(folder) as stage:
        (stage / "result.json").write_text(json.dumps({"study": study, "study_uid": uid}), "utf-8")
        (stage / "model").mkdir()
        (stage / "model/model.json").write_text(uid, "utf-8")
    return folder


def test_the_default_folder_is_never_anyone_elses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs/dam").mkdir(parents=True)
    Path("runs/dam/notes.txt").touch()
    taken = [fill(claim_folder(None, "dam", uid, Reporter()), "dam", uid).name for uid in "aba"]
    assert taken == ["dam-2", "dam-3", "dam-2"]
    assert [path.name for path in Path("runs/dam").iterdir()] == ["notes.txt"]


def test_a_given_folder_keeps_earlier_results_and_the_users_files(tmp_path):
    fill(claim_folder(tmp_path, "first", "a", Reporter()), "first", "a")
    (tmp_path / "model/kept.record").touch()
    (tmp_path / "notes.txt").touch()
    fill(claim_folder(tmp_path, "first", "a", Reporter()), "first", "a")
    fill(claim_folder(tmp_path, "second", "b", Reporter()), "second", "b")
    assert (tmp_path / "model/model.json").read_bytes() == b"b"
    assert (tmp_path / "earlier/first/model/model.json").read_bytes() == b"a"
    assert (tmp_path / "earlier/first/model/kept.record").exists()
    assert (tmp_path / "notes.txt").exists()


@pytest.mark.parametrize("name", ["result.json", "predictions.csv", "model"])
def test_a_file_of_the_users_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_bytes(b"[1]")
    with pytest.raises(InputError, match=f"{name} was not written by optsvc"):
        claim_folder(tmp_path, "dam", "a", Reporter())


def test_a_failed_write_leaves_the_old_results(tmp_path):
    fill(tmp_path, "dam", "a")
    before = sorted(tmp_path.rglob("*")), (tmp_path / "result.json").read_bytes()
    with pytest.raises(OSError, match="full"), staging(tmp_path) as stage:
        (stage / "result.json").write_bytes(b"{")
        raise OSError("full")
    assert (sorted(tmp_path.rglob("*")), (tmp_path / "result.json").read_bytes()) == before


def test_a_name_is_one_folder():
    names = ["../../x", "a/b\\c:d", "..", "大坝 1"]
    assert [folder_name(name) for name in names] == ["_.._x", "a_b_c_d", "_", "大坝_1"]


@pytest.mark.parametrize("version", [1, 2])
def test_stored_results_of_each_version_are_known_and_kept(tmp_path, version):
    saved = Path(__file__).with_name("saved") / f"results-{version}.json"
    (tmp_path / "result.json").write_bytes(saved.read_bytes())
    claim_folder(tmp_path, "dam", "another", Reporter())
    (moved,) = tmp_path.glob("earlier/study-hstt-*/result.json")
    assert json.loads(moved.read_bytes())["format"] == version
