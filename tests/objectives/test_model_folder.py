import json
from dataclasses import replace

import pytest

from objectives.errors import InputError
from objectives.forecasting import model_folder
from objectives.forecasting.forecaster import Forecaster
from objectives.reading import DataSettings
from objectives.settings import TaskSettings
from objectives.task import Task

FILES = ("model.json", "arrays.safetensors", "record.safetensors")


@pytest.fixture(scope="module")
def model(small_dam):
    return Forecaster.fit("hst", {}, Task(small_dam.until(1000), TaskSettings()), seed=0)


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "model", DataSettings.for_record(model.record))
    return tmp_path / "model"


def edit(folder, change):
    header = json.loads((folder / "model.json").read_bytes())
    change(header)
    (folder / "model.json").write_text(json.dumps(header), encoding="utf-8")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("kept_share", [0, 0.5])
def test_a_cut_file_is_named(folder, name, kept_share):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: int(kept_share * len(content))])
    with pytest.raises(InputError, match=f"{name} .* Restore"):
        Forecaster.load(folder)


def test_wrong_folders_are_told_apart(folder):
    with pytest.raises(InputError, match=r"Did you mean .*model"):
        Forecaster.load(folder.parent)
    with pytest.raises(InputError, match="does not exist"):
        Forecaster.load(folder / "nowhere")
    (folder / "arrays.safetensors").unlink()
    with pytest.raises(InputError, match=r"arrays\.safetensors is missing"):
        Forecaster.load(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(format=model_folder.FORMAT_VERSION + 1), "newer optsvc"),
        (lambda header: header["params"].update(level_floor=0.3), "has changed"),
        (lambda header: header.clear(), "does not describe"),
        (lambda header: header["data"].update(dayfirst=True), "day_first"),
        (lambda header: header["data"].update(day_first="perhaps"), "day_first"),
    ],
)
def test_an_edited_description_is_refused(folder, change, message):
    edit(folder, change)
    with pytest.raises(InputError, match=message):
        Forecaster.load(folder)


def test_a_saved_blend_does_not_depend_on_the_defaults_of_its_members(model, tmp_path, monkeypatch):
    members = [{"model": "hst", "params": {"degree": 3}, "weights": 1, "load_weights": 1}]
    task = Task(model.record, TaskSettings())
    blend = Forecaster.fit("auto", {"members": members}, task, seed=0)
    blend.save(tmp_path)
    monkeypatch.setitem(type(model.model).defaults, "level_floor", 0.3)
    expected = blend.forecast(task.record, task.test)
    assert Forecaster.load(tmp_path).forecast(task.record, task.test).equals(expected)


def test_the_form_of_the_files_may_be_edited(folder):
    edit(folder, lambda header: header["data"].update(missing=[-8888]))
    assert Forecaster.load(folder).data.missing == (-8888,)


def test_a_kept_record_leaves_the_model_alone_and_belongs_to_its_dam(folder, model, small_dam):
    frozen = [(folder / name).read_bytes() for name in FILES]
    model_folder.keep(folder, small_dam)
    assert [(folder / name).read_bytes() for name in FILES] == frozen
    assert Forecaster.load(folder).record.digest == small_dam.digest

    (kept,) = folder.glob("kept-*")
    kept.write_bytes(kept.read_bytes()[:-8])
    with pytest.raises(InputError, match="Delete it"):
        Forecaster.load(folder)

    other = replace(model.record, readings=model.record.readings + 1)
    replace(model, record=other).save(folder)
    assert Forecaster.load(folder).record.digest == other.digest
