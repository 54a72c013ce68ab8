"""Points' tables that are added to a saved model, or changed while a study is stored."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import optsvc as service
from objectives.errors import InputError
from objectives.monitoring import check
from tests.optsvc.cli import optsvc

CASE = Path(__file__).parents[1] / "cases/clean-dam"
STUDY = (CASE / "study.toml").read_text(encoding="utf-8")


def tune(folder, tables="", trials=1):
    (folder / "study.toml").write_text(f"{STUDY}\n{tables}", encoding="utf-8")
    where = {"storage": folder / "runs.db", "out": folder / "out"}
    return service.tune(folder / "study.toml", model="hstt", trials=trials, workers=1, **where)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("declare")
    shutil.copy(CASE / "dam.csv", folder)
    tune(folder)
    return folder


@pytest.fixture
def model(tuned, tmp_path):
    return shutil.copytree(tuned / "out/model", tmp_path / "model")


def declare(model, notes=None, **tables):
    return service.declare(
        model, {"data": {"point": tables}}, (notes if notes is not None else []).append
    )


def test_a_re_zero_and_a_rename_are_declared_without_tuning_again(model):
    tables = '[data.point.P1]\nother_names = "P1 new"\nevents = { date = 2020-03-01 }\n'
    (model.parent / "points.toml").write_text(tables, encoding="utf-8")
    said = optsvc("declare", "model", "points.toml", cwd=model.parent).stdout
    assert "P1: events gains a re-zero on 2020-03-01." in said
    assert service.declare(model, model.parent / "points.toml") == []
    new = pd.read_csv(CASE / "jan-renamed.csv")
    result = check(service.load_model(model), new, notify=len)
    assert [found.point for found in result.findings if found.status == "alert"] == ["P1"]


def test_a_list_of_units_is_declared(model):
    changes = service.declare(model, {"data": {"units": {"cm": "p2"}}})
    assert changes == ['P2: unit was unset and is now "cm".']


def test_nothing_that_is_not_mentioned_is_lost(model):
    first = {"events": {"date": "2020-03-01"}, "limits": {"alarm": {"above": 50, "rate": 2}}}
    declare(model, P1=first, P2={"unit": "cm"})
    notes, second = [], {"events": {"date": "2020-05-01"}, "limits": {"alarm": {"above": 40}}}
    assert declare(model, notes, p1=second) == [
        "P1: events gains a re-zero on 2020-05-01.",
        "P1: limits.alarm.above was 50.0 and is now 40.0.",
    ]
    assert "also keeps a re-zero on 2020-03-01" in notes[0]
    loaded = service.load_model(model)
    assert loaded.data.of_point("P1").limits.alarm.rate == 2
    assert (len(loaded.record.events["P1"]), loaded.record.unit_of("P2")) == (2, "cm")
    assert len(declare(model, P1={"events": []})) == 2
    assert not service.load_model(model).record.events


def test_a_mistake_changes_nothing(model):
    declare(model, P1={"limits": {"alarm": {"above": 50}}})
    before = (model / "model.json").read_bytes()
    for tables, message in (
        ({"P3": {"unit": "m"}}, "unknown point 'P3'"),
        ({"P1": {"limits": {"warning": {"above": 60}}}}, "warning.above .60. must be less"),
    ):
        with pytest.raises(InputError, match=message):
            declare(model, **tables)
    assert (model / "model.json").read_bytes() == before


def test_a_model_of_the_first_release_takes_a_unit_and_a_re_zero(tmp_path):
    model = shutil.copytree(CASE.parents[1] / "objectives/saved/format-1-faults", tmp_path / "old")
    declare(model, Clean={"unit": "cm", "events": {"date": "2020-01-01", "size": 3}})
    slip = CASE.with_name("history-faults") / "jan-slip-3mm.csv"
    found = {x.point: x for x in check(service.load_model(model), slip, notify=len).findings}
    assert (found["Clean"].status, found["Typo"].status) == ("normal", "alert")
    assert " cm" in found["Clean"].text


def test_editing_model_json_declares_too(model):
    header = json.loads((model / "model.json").read_bytes())
    header["data"]["point"] = {"P1": {"unit": "m", "retired": "2020-01-01"}}
    (model / "model.json").write_text(json.dumps(header), encoding="utf-8")
    loaded = service.load_model(model)
    assert (loaded.record.unit_of("P1"), list(loaded.data.retirements)) == ("m", ["P1"])


def test_a_study_resumes_under_other_limits_names_and_retirements(tuned, tmp_path):
    shutil.copytree(tuned, tmp_path, dirs_exist_ok=True)
    tables = "[data.point.P1]\nother_names = 'X'\nlimits.alarm.above = 50\nretired = 2018-06-01"
    assert len(tune(tmp_path, tables, trials=2).trials) == 2
    table = service.load_model(tmp_path / "out/model").data.of_point("P1")
    assert (table.other_names, table.limits.alarm.above) == (("X",), 50)
    assert str(table.retired) == "2018-06-01"
    with pytest.raises(InputError, match=r"the data differ.*P1\.events"):
        tune(tmp_path, "[data.point.P1]\nevents = { date = 2015-06-01 }")
