"""The commands, as a user runs them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.forecasting.forecaster import Forecaster
from objectives.objective import DamObjective
from optsvc.api.running import run
from optsvc.cli.demo import demo
from optsvc.cli.report import report
from optsvc.cli.status import status
from optsvc.cli.stop import stop
from optsvc.cli.tune import tune
from optsvc.display.reporters import LogReporter
from optsvc.problems import dam, local_problem
from tests.optsvc.cli import optsvc, started, wait_for
from tests.optsvc.studies import complete, dam_study, open_study, problem_of, user_study

POINT = "[bold]=P1"
STUDY = f"""
[data]
files = ["dam.csv"]
points = ["{POINT}"]
level = "Level"
missing = [-77]
[search]
model = "hst"
trials = 5
"""


def result_in(folder):
    return json.loads((folder / "result.json").read_bytes())


def test_submit_work_follow_and_report_from_different_places(postgres, small_dam, tmp_path):
    url, home, elsewhere = postgres.new_database(), tmp_path / "home", tmp_path / "elsewhere"
    home.mkdir(), elsewhere.mkdir()
    columns = {"Level": small_dam.loads[:, 0], POINT: small_dam.readings[:, 0]}
    pd.DataFrame(columns, small_dam.dates.rename("Date")).to_csv(home / "dam.csv")
    (home / "dam.toml").write_text(STUDY, encoding="utf-8")
    with started(
        "tune", "dam.toml", "--storage", url, "--workers", 0, "--out", "out", cwd=home
    ) as follower:
        wait_for(lambda: "Start workers" in follower.output())
        worker = ("worker", "--study", "dam", "--workers", 2, "--device", "cpu", "--exit-when-idle")
        shown = optsvc(*worker, cwd=elsewhere, env={"OPTSVC_STORAGE": url}).stdout
        assert follower.wait() == 0, follower.output()
        shown += follower.output()
    for text in "trial 4 scored", "5/5 trials", "optsvc dashboard --storage", POINT, "persistence":
        assert text in shown
    result, predictions = result_in(home / "out"), pd.read_csv(home / "out/predictions.csv")
    trials = pd.read_csv(home / "out/trials.csv")
    assert list(trials["state"]) == ["COMPLETE"] * 5
    assert result["validation_r2"] == pytest.approx(trials["value"].max())
    assert set(result["best_params"]) <= set(trials)
    assert list(predictions) == ["date", "point", "measured", "predicted", "lower", "upper"]
    errors = predictions["measured"] - predictions["predicted"]
    assert result["test_r2"] == pytest.approx(
        1 - (errors**2).mean() / predictions["measured"].var(ddof=0)
    )
    written = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert postgres.password.encode() not in written + shown.encode()

    shutil.rmtree(home)
    report(storage=url, out=elsewhere)
    assert result_in(elsewhere)["test_r2"] == pytest.approx(result["test_r2"])
    assert Forecaster.load(elsewhere / "model").data.missing == (-77,)
    assert (elsewhere / "report.html").exists()


def test_the_demo_says_that_it_is_simulated(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    demo(trials=1)
    [folder] = Path("runs").glob("simulated-dam-*")
    assert result_in(folder)["simulated"] and result_in(folder)["test_r2"] > 0.8
    assert "of a simulated dam" in capsys.readouterr().out
    assert b"imulated" in (folder / "report.html").read_bytes()


def test_the_example_objective(tmp_path):
    study = Path(__file__).parents[2] / "examples/own_objective/study.toml"
    tune(study, trials=3, workers=1, storage=str(tmp_path / "a.db"), out=tmp_path)
    assert result_in(tmp_path)["best_value"] == pytest.approx(
        pd.read_csv(tmp_path / "trials.csv")["value"].min()
    )
    assert not (tmp_path / "model").exists()


def test_detach_status_and_stop(sqlite, tmp_path, capsys):
    user_study(tmp_path)
    tune(tmp_path / "study.toml", storage=sqlite.shown_url, detach=True)
    assert "--objective" in capsys.readouterr().err
    tune(tmp_path / "study.toml", storage=sqlite.shown_url, detach=True, name="[red]x")
    with pytest.raises(InputError, match="several studies"):
        stop(storage=sqlite.shown_url)
    stop("[red]x", sqlite.shown_url)
    with pytest.raises(InputError, match=r"no trial .* has completed"):
        report("study", sqlite.shown_url)
    best = complete(sqlite, user_study(tmp_path)).best.value
    status(sqlite.shown_url)
    assert "[red]x-f-sao-seed0" in capsys.readouterr().out
    status(sqlite.shown_url, as_json=True)
    state = json.loads(capsys.readouterr().out)
    rows = [(study["state"], study["evaluated"], study["best"]) for study in state["studies"]]
    assert rows == [("finished", 5, best), ("stopped", 0, None)]
    assert len(state["workers"]) == 1


def test_when_every_trial_fails_tune_shows_why(sqlite, tmp_path):
    user_study(tmp_path, "1 / 0", trials=1000, workers=1)
    with pytest.raises(InputError, match=r"every trial .* failed: 10 × ZeroDivisionError"):
        tune(tmp_path / "study.toml", storage=sqlite.shown_url)


def test_a_search_of_days_is_announced(sqlite, small_dam, monkeypatch, capsys):
    monkeypatch.setattr(DamObjective, "estimate_trial_seconds", lambda _: 43 * 3600)
    monkeypatch.setattr("optsvc.api.long_search.PATIENCE_SECONDS", 0)
    file = dam_study(small_dam, workers=1)
    run(sqlite, [local_problem(file)], LogReporter())
    assert "43 hours on this machine, and the search 7 days" in capsys.readouterr().err


def test_the_final_fit_takes_the_faults_that_a_worker_found(sqlite, small_dam):
    readings = small_dam.readings.copy()
    readings[small_dam.read_rows[100]] += 50
    stored = complete(sqlite, dam_study(replace(small_dam, readings=readings), trials=2))
    found = problem_of(stored).task.faults
    assert "spike" in [fault.kind for fault in found]
    assert list(stored.attached(dam.FAULTS)) == [0]
    for attached, faults in (
        (stored.attached, found),
        (lambda _: {0: b"[]"}, ()),
        (lambda _: {}, found),
    ):
        dam._task.cache_clear()  # as in another process
        assert problem_of(stored).finish(stored.trials, attached).searched.faults == faults


def test_a_device_that_is_not_there_costs_no_trial(sqlite, small_dam, tmp_path):
    open_study(sqlite, dam_study(small_dam))
    done = optsvc(
        "worker", "--storage", sqlite.shown_url, "--device", "cuda:99", cwd=tmp_path, check=2
    )
    assert "cannot use device 'cuda:99'" in done.stdout.splitlines()[-1]
    assert open_study(sqlite, dam_study(small_dam)).created == 1  # the defaults, still waiting
