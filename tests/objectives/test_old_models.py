"""A model that an earlier release saved must open, and predict what it did then.

`saved/format-1` is a blend of every model, kept tiny and fitted on a simulated dam. Its
`members.csv` has each member's forecast of the 20 days after the fit. Never write it again.
`format-1-faults` and `format-2` are `hstt` on the simulated `tests/cases/history-faults`.
`format-2-ensemble` has `dlm`, `kalman` and `hst` on a simulated pendulum and weir.
`format-2-points` is `hst` on two simulated points, with every key of `[data.point.NAME]`.
`format-2-set-aside` is `hstt` on a simulated dam with late, dead, new and empty instruments.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring import check, refit
from objectives.record import Record

FOLDER = Path(__file__).with_name("saved") / "format-1"
EXPECTED = pd.read_csv(FOLDER / "members.csv")


@pytest.fixture(scope="module")
def saved():
    return Forecaster.load(FOLDER)


@pytest.mark.parametrize("name", EXPECTED.columns)
def test_each_model_predicts_as_on_the_day_it_was_saved(saved, name):
    names = [member["model"] for member in saved.model.params["members"]]
    period = range(saved.fitted_rows, saved.fitted_rows + len(EXPECTED))
    predicted = saved.model.members[names.index(name)].forecast(saved.record, period)
    np.testing.assert_allclose(predicted[:, 0], EXPECTED[name], atol=0.01)


@pytest.mark.parametrize("name", ["format-1-faults", "format-2"])
def test_a_model_with_faults_in_its_history_predicts_as_it_did_and_sees_a_slip(name):
    model, notes = Forecaster.load(FOLDER.with_name(name)), []
    expected = pd.read_csv(FOLDER.with_name(name) / "predictions.csv")
    days = model.forecast(model.record, range(model.fitted_rows, len(model.record))).dropna()
    columns = ["predicted", "lower", "upper"]
    np.testing.assert_allclose(days[columns][: len(expected)], expected[columns], atol=1e-6)

    slip = FOLDER.parents[2] / "cases/history-faults/jan-slip-3mm.csv"
    result = check(model, slip, notify=notes.append)
    assert result.readings["status"].eq("alert").all()
    assert result.half_widths.max() < 2
    assert any("fitted again" in note for note in notes) == (name == "format-1-faults")
    kinds = [fault.kind for fault in refit(model, accept_alerts=True, notify=print).faults]
    assert kinds == ["spike", "step", "creep"]


def test_an_ensemble_predicts_as_it_did():
    model = Forecaster.load(folder := FOLDER.with_name("format-2-ensemble"))
    days = model.forecast(model.record, range(model.fitted_rows, len(model.record))).dropna()
    columns = ["predicted", "lower", "upper"]
    expected = pd.read_csv(folder / "predictions.csv")
    np.testing.assert_allclose(days[columns], expected[columns], atol=1e-5)


def test_a_model_keeps_the_tables_of_its_points():
    model = Forecaster.load(folder := FOLDER.with_name("format-2-points"))
    days = model.forecast(model.record, range(model.fitted_rows, len(model.record))).dropna()
    columns = ["measured", "predicted", "lower", "upper"]
    expected = pd.read_csv(folder / "predictions.csv")
    np.testing.assert_allclose(days[columns], expected[columns], atol=1e-5)
    table = model.data.of_point("P2")
    assert (table.other_names, table.limits.alarm.above, table.retired) == (("PZ",), 50, True)
    assert [fault.declared for fault in model.faults] == list(table.events[:2])
    content = (folder / "record.safetensors").read_bytes()
    assert (Record.from_bytes(content).units, model.record.to_bytes()) == (["mm", "m"], content)


def test_a_model_keeps_the_points_outside_its_search():
    model = Forecaster.load(folder := FOLDER.with_name("format-2-set-aside"))
    days = model.forecast(model.record, range(len(model.record))[-90:]).dropna()
    columns = ["measured", "predicted", "lower", "upper"]
    expected = pd.read_csv(folder / "predictions.csv")
    np.testing.assert_allclose(days[columns], expected[columns], atol=1e-4)
    assert [*model.own_periods, *model.silent_since, *model.left_out] == [
        "late",
        "dying",
        "new",
        "empty",
    ]


def test_a_record_with_stand_ins_opens_whole():
    content = FOLDER.with_name("record-2.safetensors").read_bytes()
    record = Record.from_bytes(content)
    assert record.stand_ins == (("upstream", 13890, 13910),)
    assert record.to_bytes() == content
