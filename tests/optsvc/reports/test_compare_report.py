from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from objectives.objective import DamObjective
from optsvc.api.running import submit
from optsvc.comparison.designs import sampler_runs
from optsvc.comparison.runs import Comparison
from optsvc.config.plugins import LocalCode
from optsvc.events import Reporter
from optsvc.reports.compare import write_compare_report
from samplers import SAOSampler
from tests.optsvc.cli import optsvc
from tests.optsvc.studies import dam_study, problem_of, user_study, work

# A sampler cannot be made to win for certain, so this objective reads the study's name.
RIGGED = """
    x = trial.suggest_float("x", 0, 1)
    if "-ga-" in trial.study.study_name or trial.number == 0:
        raise ValueError("no luck")
    return x if "-sao-" in trial.study.study_name else x + 2
"""


def compared(db, file, samplers, seeds):
    problems = sampler_runs(file, samplers, seeds)
    submit(db, problems, Reporter())
    work(db, file.code)
    return Comparison.load(db, problems)


def cut_short(stored, count):
    state = "finished" if count == stored.progress.budget else "open"
    progress = replace(stored.progress, complete=count, evaluated=count, state=state)
    return replace(stored, progress=progress, trials=stored.trials[:count])


def test_the_command_runs_resumes_and_redraws(tmp_path, opened):
    user_study(tmp_path, trials=4, workers=1)
    command = "compare", "study.toml", "--samplers", "sao", "--seeds", "2", "--out", "out"
    assert "at least 4 seeds" in optsvc(*command, cwd=tmp_path).stdout
    curves = pd.read_csv(tmp_path / "out/curves.csv")
    assert list(curves)[:4] == ["sampler", "seed", "evaluation", "best"]
    for _, run in curves.groupby(["sampler", "seed"]):
        assert list(run["evaluation"]) == [1, 2, 3, 4]
        assert run["best"].is_monotonic_decreasing
    assert len(curves) == 16
    optsvc(*command, "--seeds", "3", "--report-only", cwd=tmp_path)
    text = opened(tmp_path / "out")
    assert "cannot be told apart with this many seeds" in text
    assert "2 of 6 runs have not finished" in text
    assert "--report-only" not in text


def test_a_clear_winner_and_a_sampler_that_always_fails(sqlite, tmp_path):
    comparison = compared(sqlite, user_study(tmp_path, RIGGED, trials=3), ["ga", "sao"], 5)
    page = write_compare_report(tmp_path, comparison, "", tmp_path / "winners")
    assert page.conclusion[0].startswith("sao has the best median")
    assert page.conclusion[0].endswith("It is better than random and ga.")
    assert page.conclusion[1] == "Shown to beat random search: sao. Worse than it: ga."
    table = pd.read_csv(tmp_path / "tables/final-values.csv", index_col="Sampler")
    assert table["Failed trials"].to_dict() == {"sao": 5, "random": 5, "ga": 15}
    finals = pd.read_csv(tmp_path / "runs.csv").query("sampler == 'sao'")["best"]
    quartiles = table.loc["sao", ["Lower quartile", "Median", "Upper quartile"]]
    assert list(quartiles) == pytest.approx(np.quantile(finals, [0.25, 0.5, 0.75]))
    assert "no luck" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_unfinished_runs_are_compared_at_one_budget(sqlite, tmp_path):
    studies = compared(sqlite, user_study(tmp_path, trials=6), ["sao"], 2).studies

    def cut(*counts):
        comparison = Comparison(list(map(cut_short, studies, counts)), 4, LocalCode())
        return [len(run.trials) for runs in comparison.runs.values() for run in runs]

    assert cut(6, 6, 1, 0) == [6, 6]
    assert cut(6, 4, 5, 4) == [4, 4, 4, 4]
    with pytest.raises(InputError, match="finished yet"):
        cut(0, 0, 0, 0)
    first = Comparison(list(map(cut_short, studies, [1, 0, 0, 0])), 4, LocalCode())
    assert (
        write_compare_report(tmp_path, first, "", tmp_path / "winners")
        .conclusion[0]
        .startswith("So far")
    )


def test_a_stopped_run_is_unfinished_and_no_defeat(sqlite, tmp_path):
    sao, random = compared(sqlite, user_study(tmp_path, trials=4), ["sao"], 1).studies
    random = cut_short(random, 0)
    stopped = replace(random, progress=replace(random.progress, state="stopped"))
    comparison = Comparison([sao, stopped], 2, LocalCode())
    assert (comparison.unfinished, list(comparison.runs)) == (1, ["sao"])


def test_a_trial_that_breaks_a_constraint_is_no_result(sqlite, tmp_path):
    body = """
    x = trial.suggest_float("x", -1, 1)
    trial.set_constraint("positive", -x)
    return x
    """
    curves = compared(sqlite, user_study(tmp_path, body, trials=8), ["sao"], 1).curves()
    assert curves["best"].min() >= 0


def test_a_changed_objective_or_one_that_always_fails_is_refused(sqlite, tmp_path):
    with pytest.raises(InputError, match=r"every trial .* division by zero"):
        compared(sqlite, user_study(tmp_path, "1 / 0", trials=1), ["sao"], 1)
    with pytest.raises(InputError, match="other settings"):
        Comparison.load(sqlite, sampler_runs(user_study(tmp_path, trials=1), ["sao"], 1))


def test_each_winner_is_scored_on_the_test_period_once(small_dam, sqlite, tmp_path, monkeypatch):
    comparison = compared(sqlite, dam_study(small_dam, trials=3), ["sao"], 1)
    expected = {
        stored.spec.name: problem_of(stored).objective.finish(stored.trials).scores.pooled_r2
        for stored in comparison.studies
    }
    for _ in range(2):
        write_compare_report(tmp_path, comparison, "", tmp_path / "winners")
        runs = pd.read_csv(tmp_path / "runs.csv", index_col="study")
        assert runs["test_r2"].to_dict() == pytest.approx(expected)
        monkeypatch.setattr(DamObjective, "finish", None)  # The redraw must not refit.


def test_a_sampler_that_ignores_the_seed_is_pointed_out(sqlite, tmp_path):
    file = user_study(tmp_path, trials=2)
    file, names = file.with_contenders("sampler", [SAOSampler(seed=1), "ga"])
    result = write_compare_report(
        tmp_path, compared(sqlite, file, names, 2), "", tmp_path / "winners"
    )
    assert "Every seed gave the same trials with SAOSampler." in " ".join(result.conclusion)
