"""predict, check and refit, called in this process. The walkthrough runs them as programs."""

from dataclasses import replace

import numpy as np
import optuna
import pandas as pd
import pytest
from typer.testing import CliRunner

from objectives.errors import InputError
from objectives.monitoring import Check, Forecaster
from objectives.objective import DamObjective
from objectives.task import Task
from optsvc.cli import app
from optsvc.config.sampling import DEFAULT_SAMPLER, make_sampler
from optsvc.config.study_file import read_study
from tests.objectives.monitoring.dam import POINTS, fitted, frame

ODD_NAME = "=[bold]<script>$x$"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted().save(tmp_path / "model")
    frame("2014-01-01", "2014-01-31").to_csv("january.csv")
    return tmp_path


def run(command, status=0):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_check_shows_names_as_text_and_leaves_the_model_alone(folder):
    record = fitted().record
    roles = record.roles.model_copy(update={"points": (ODD_NAME, "P2")})
    replace(fitted(), record=replace(record, roles=roles)).save(folder / "model")
    month = frame("2014-01-01", "2014-01-31").drop(columns="P2")
    month.assign(P1=month["P1"] + 30).rename(columns={"P1": ODD_NAME}).to_csv("january.csv")
    before = contents(folder / "model")

    assert f"Alert at {ODD_NAME}" in run("check model january.csv --out out", status=3)
    assert contents(folder / "model") == before
    readings = pd.read_csv("out/readings.csv")
    assert list(readings)[:7] == [
        "date",
        "point",
        "measured",
        "predicted",
        "lower",
        "upper",
        "status",
    ]
    assert set(readings["point"]) == {f"'{ODD_NAME}"}
    assert readings["status"].tolist()[:3] == ["alert"] * 3
    assert set(readings["tier"]) == {"alarm"}
    page = (folder / "out/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert page.index("<td>no readings</td>") < page.index("<svg")


def test_a_month_without_readings_is_not_all_clear(folder):
    frame("2014-01-01", "2014-01-31").drop(columns=POINTS).to_csv("january.csv")
    assert "Cannot tell" in run("check model january.csv", status=4)
    assert (folder / "check-2014-01-31/report.html").exists()


def test_a_growing_file_whose_readings_have_stopped_is_not_all_clear():
    table = frame("2014-01-01", "2014-06-30")
    table.loc["2014-02-01":, POINTS] = np.nan
    table.to_csv("growing.csv")
    last_read = table.dropna(subset=POINTS, how="all").index[-1]
    assert f"Cannot tell after {last_read:%Y-%m-%d}" in run("check model growing.csv", status=4)


def test_inputs_are_not_overwritten(folder):
    with pytest.raises(InputError, match="input files"):
        run("predict model january.csv --out january.csv")
    (folder / "january.csv").rename("readings.csv")
    with pytest.raises(InputError, match="input files"):
        run("check model readings.csv --out .")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("predict model january.csv --out mine.csv", "mine.csv"),
        ("predict model january.csv --out .", "predictions.csv"),
        ("check model january.csv --out .", "readings.csv"),
        ("check model january.csv --out .", "report.html"),
    ],
)
def test_other_files_are_not_overwritten(command, name, folder):
    as_tune_writes = "date,point,measured,predicted,lower,upper\n"
    (folder / name).write_text(as_tune_writes, encoding="utf-8")
    with pytest.raises(InputError, match=f"{name} is no earlier result"):
        run(command)
    assert (folder / name).read_text(encoding="utf-8") == as_tune_writes


def test_a_check_replaces_the_results_of_the_first_release(folder):
    (folder / "readings.csv").write_text("date,point,measured,predicted,lower,upper,status,rule\n")
    run("check model january.csv --out .")
    assert "tier" in pd.read_csv("readings.csv")


def test_readings_without_loads_are_not_kept_as_if_they_had_them(folder):
    months = frame("2014-01-01", "2014-02-28")
    months.assign(upstream=months["upstream"].mask(months.index.month == 1)).to_csv("gap.csv")
    assert "Left out until their file comes with loads" in run("check model gap.csv --keep", 4)
    kept = Forecaster.load("model").record
    assert np.isnan(kept.readings[kept.row("2014-01-01") : kept.row("2014-02-01")]).all()
    assert kept.dates[-1] == months.index[-1]
    months.loc[:"2014-01-31", POINTS].to_csv("readings-only.csv")
    assert "without loads" in run("check model readings-only.csv", status=4)
    run("check model january.csv")


def test_a_retired_point_is_named_and_no_concern():
    frame("2014-01-01", "2014-01-31").drop(columns="P2").to_csv("january.csv")
    assert "--retired" in run("check model january.csv", status=4)
    assert "Out of service: P2." in run("check model january.csv --retired P2")
    with pytest.raises(InputError, match="unknown point 'P9'"):
        run("check model january.csv --retired P9")


def test_a_command_replaces_its_own_results(folder):
    for command, table in ("predict", "out/predictions.csv"), ("check", "out/readings.csv"):
        run(f"{command} model january.csv --out out --level 0.99")
        wide = pd.read_csv(table)["upper"]
        run(f"{command} model january.csv --out out --level 0.98")
        assert (pd.read_csv(table)["upper"] < wide).all()


@pytest.mark.parametrize("command", ["predict", "check", "refit"])
def test_no_folder_is_named_like_a_workbook(command):
    with pytest.raises(InputError, match="names a file"):
        run(f"{command} model january.csv --out forecast.xlsx")


def test_day_first_decides_a_short_files_dates():
    frame("2014-01-01", "2014-01-10").to_csv("short.csv", date_format="%d/%m/%Y")
    run("predict model short.csv --day-first --level 0.9 --out out")
    assert pd.read_csv("out/predictions.csv")["date"].iloc[-1] == "2014-01-10"


def test_a_refit_replaces_no_model_unasked(folder):
    before = contents(folder / "model")
    run("refit model january.csv")
    (new,) = folder.glob("model-2014-01-*")
    assert Forecaster.load(new).fitted_rows > fitted().fitted_rows
    for command in ("refit model january.csv", "refit model january.csv --out model"):
        with pytest.raises(InputError, match="--overwrite"):
            run(command)
    assert contents(folder / "model") == before
    run("refit model january.csv --out model --overwrite")
    assert contents(folder / "model") == contents(new)


def test_icold_coverage_drift_and_drawdown(real_data):
    file = read_study(real_data / "icold2022.toml")
    record = file.record
    task = Task(record, file.task.model_copy(update={"history": False}))
    objective = DamObjective(task, "hstt")
    sampler = make_sampler(DEFAULT_SAMPLER, seed=0, n_trials=40, search_space=objective.space)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.enqueue_trial(objective.default_params)
    study.optimize(objective, 40)
    outcome = objective.finish(study.trials)
    assert 0.9 <= outcome.predictions.eval("lower <= measured <= upper").mean() <= 0.99

    def share_in_alert(rate):
        years = np.maximum(np.arange(len(record)) - task.test.start, 0)[:, None] / 365.25
        drifted = replace(record, readings=record.readings + rate * years)
        readings = Check(outcome.forecaster, drifted, task.test).readings
        return readings.query("point == 'CB2_236_196'")["status"].eq("alert").mean()

    assert share_in_alert(0) <= 0.05
    assert share_in_alert(3) >= 0.3
    later = range(task.test.start, len(record))
    unprecedented = outcome.forecaster.envelope.exceeded(record, later).any(axis=1)
    assert set(record.dates[later][unprecedented].year) == {2016}
