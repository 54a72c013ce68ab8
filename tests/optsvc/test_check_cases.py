"""Accidents that must not end in an all-clear, with the default model.

The files in tests/cases are simulated, with weekly readings and 0.25 mm of noise. Each case is also
run on a twin of its dam with daily and with monthly readings, and with its movements reversed.
"""

import re
from functools import cache
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from typer.testing import CliRunner

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring import check, refit
from objectives.record import Record, Roles
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from objectives.tuning.auto import AutoObjective
from optsvc.cli import app
from samplers import SAOSampler
from samplers.portfolio import PortfolioSampler
from tests.optsvc.cli import optsvc

CASES = Path(__file__).parents[1] / "cases"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def tune(case, folder):
    study = CASES / case / "study.toml"
    return optsvc("tune", study, "--trials", 4, "--workers", 1, "--out", "r", cwd=folder).stdout


def test_new_and_dead_instruments_stop_neither_tune_nor_refit(tmp_path, monkeypatch):
    study, options = CASES / "new-and-dead/study.toml", ["--model", "hstt", "--trials", 1]
    told = optsvc("tune", study, *options, "--workers", 1, "--out", "r", cwd=tmp_path).stdout
    assert re.search(r"periods of their own.*: New\.", told)
    monkeypatch.chdir(tmp_path)
    assert "Retired until they are read again: Dead" in run("refit", "r/model", "--out", "m")
    model = Forecaster.load("m")
    assert model.record.roles.points == ("P1", "New", "Dead")
    assert model.last_fitted_day == pd.Timestamp("2019-12-30")


def test_the_clean_dams_cases(tmp_path, monkeypatch):
    assert "fault" not in tune("clean-dam", tmp_path)
    monkeypatch.chdir(tmp_path)
    files = {path.stem: path for path in (CASES / "clean-dam").iterdir()}

    def checked(name, *options, model="r/model", status=3):
        return run("check", model, files[name], *options, status=status)

    checked("jan-ok", status=0)
    assert "Alert at P1 and P2 (alarm): 4 of 8 readings" in checked("jan-runaway")
    checked("h1-flood-runaway", "--from", "2020-06-01")
    assert re.search(r"from 2020-01-13 to 2020-01-20.* \+18\.", checked("jan-excursion"))
    assert "P1 new" in checked("jan-renamed", status=4)
    assert "Alert at P1 (alarm)" in checked("jan-loads-end-early")
    assert "less surely" in checked("jan-no-level-feb-ok", "--from", "2020-02-01", status=0)
    assert "without loads" in checked("jan-no-level-feb-ok", status=4)

    with pytest.raises(InputError, match="P1 since 2020-01-20"):
        run("refit", "r/model", files["jan-runaway"], "--out", "m2")
    printed = run("refit", "r/model", files["jan-excursion"], "--out", "m1")
    assert "P1 is fitted without an excursion" in printed
    checked("feb-slip-10mm", model="m1")
    run("refit", "r/model", files["jan-runaway"], "--out", "m2", "--accept-alerts")
    checked("feb-slip-10mm", model="m2")
    printed = run("refit", "r/model", files["h1-rezeroed"], "--out", "m3", "--accept-alerts")
    assert re.search(r"step of -[78]\.\d+ mm on 2020-01-06", printed)
    assert re.search(r"P1 +±0\.\d+ mm +±0\.\d+ mm", printed)
    assert "Alert at P1 and P2" in checked("jul-slip-5mm", model="m3")


def test_the_faults_of_a_history_are_named_and_blind_nothing(tmp_path, monkeypatch):
    printed = tune("history-faults", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert re.search(r"Typo: a spike of \+(19|20)\.\d mm on 2017-06-05", printed)
    assert re.search(r"Rezeroed: a step of -[78]\.\d+ mm on 2017-03-06", printed)
    assert re.search(r"Creeping: creep of \+1\.[45]\d mm a year from about 2016-0[5-7]", printed)
    assert len(re.findall(r"\w+ +±0\.[67]\d+ mm +±0\.[45]\d+ mm", printed)) == 4
    assert pd.read_csv("r/tables/faults.csv")["Kind"].tolist() == ["spike", "step", "creep"]

    slip, fine = (CASES / "history-faults" / f"jan-{name}.csv" for name in ("slip-3mm", "ok"))
    assert "16 of 16 readings" in run("check", "r/model", slip, status=3)
    assert "Cannot tell for Creeping." in run("check", "r/model", fine, status=4)
    run("refit", "r/model", "--out", "unasked")
    run("check", "unasked", fine, status=4)
    run("refit", "unasked", "--accept-alerts", "--out", "accepted")
    assert "A learnt trend is taken as given: Creeping." in run("check", "accepted", fine)
    run("check", "accepted", slip, status=3)
    run("refit", "accepted", fine, "--until", "2020-01-10", "--out", "later")
    run("check", "later", fine)


NEW = "2016-01-01"
POINTS = ["Clean", "Typo", "Rezeroed", "Creeping"]


@cache
def twin(interval, sign):
    """A model of a dirty history, and the two years that follow it."""
    dam = simulate_dam(
        seed=11, years=10, points=1, thermometers=1, reading_interval=interval, noise=0
    )
    days = dam.dates.rename("Date")
    table = pd.DataFrame(dam.loads[:, [0, 2]], days, ["Level", "Air"])
    clean = pd.Series(dam.readings[:, 0], days)
    clean = 20 * clean / np.ptp(clean.dropna()) + np.random.default_rng(0).normal(
        0, 0.25, len(days)
    )
    table[POINTS] = np.tile(clean.to_numpy()[:, None], 4)
    table.loc[clean["2013-06-01":].first_valid_index(), "Typo"] += sign * 20
    table.loc["2013-03-01":, "Rezeroed"] -= sign * 8
    table["Creeping"] += sign * 1.5 * np.maximum((days - pd.Timestamp("2012-06-01")).days, 0) / 365
    old = table[days < NEW].round(2)
    roles = Roles(points=POINTS, level="Level", temperatures=["Air"])
    record = Record(dam.start, old[["Level", "Air"]].to_numpy(), old[POINTS].to_numpy(), roles)
    objective = AutoObjective(Task(record, TaskSettings()))
    sampler = PortfolioSampler(objective.families, SAOSampler, n_trials=4, seed=0)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, 4)
    return objective.finish(study.trials).forecaster, table[days >= NEW].round(2)


def alerted(model, table):
    """The points in alert at once. A slow drift may be the model's own error."""
    readings = check(model, table).readings
    return sorted(set(readings.query("status == 'alert' and rule in ('far', 'jump')")["point"]))


@pytest.mark.parametrize("interval", [1, 7, 30])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_cases_at_any_cadence_and_of_either_sign(interval, sign, tmp_path):
    model, later = twin(interval, sign)
    assert [(fault.point, fault.kind) for fault in model.faults] == [
        ("Typo", "spike"),
        ("Rezeroed", "step"),
        ("Creeping", "creep"),
    ]
    quarter = later[:"2016-04-15"]
    read = quarter["Clean"].dropna().index

    def off(size, first, last=None, points="Clean", table=quarter):
        table = table.copy()
        table.loc[first:last, points] += sign * size
        return table

    assert alerted(model, quarter) == []
    assert alerted(model, off(3, NEW, points=POINTS)) == sorted(POINTS)
    runaway = off(50, read[-1], table=off(40, read[-2]))
    excursion = off(15, read[1], read[1])
    assert alerted(model, runaway) == alerted(model, excursion) == ["Clean"]
    flood = runaway.assign(Level=runaway["Level"].mask(runaway.index >= read[-2], 1204))
    assert "Clean" in alerted(model, flood)
    stopped = off(10, NEW)
    stopped.loc["2016-03-01":, ["Level", "Air"]] = np.nan
    assert alerted(model, stopped) == ["Clean"]
    renamed = check(model, off(20, NEW).rename(columns={"Clean": "Clean new"}))
    assert renamed.undecided and any("Clean new" in each.text for each in renamed.findings)

    with pytest.raises(InputError, match="--accept-alerts"):
        refit(model, runaway)
    widths = check(model, quarter).half_widths
    unlearnt = refit(model, excursion, accept_alerts=True)
    assert (check(unlearnt, later).half_widths < 1.6 * widths).all()
    for table, total in (runaway, 90), (off(-8, read[1]), -8):
        refit(model, table, accept_alerts=True).save(tmp_path)
        accepted = Forecaster.load(tmp_path)
        summer = off(total, NEW, table=later["2016-04-16":"2016-06-30"])
        assert alerted(accepted, summer) == []
        assert alerted(accepted, off(5, "2016-05-25", table=summer)) == ["Clean"]
