import json
import sys

import ioh
import optuna
import pandas as pd
import pytest

import optsvc as api
from objectives.errors import InputError
from optsvc.comparison.designs import comparison_of, sampler_runs
from optsvc.config.several_files import read_several
from optsvc.problems import local_problem
from optsvc.problems.suites import suite_functions
from tests.optsvc.cli import optsvc
from tests.optsvc.studies import user_study

VARIANTS = """
[samplers.sao-single]
use = "sao"
dual_population = false
"""
PLUG_INS = """
import optuna

class Centre(optuna.samplers.RandomSampler):
    def sample_independent(self, study, trial, name, distribution):
        if trial.number == 0:
            raise ValueError("no idea yet")
        return 0.0

    def after_trial(self, study, trial, state, values):
        assert trial.number != 11
"""


def test_a_suite_runs_with_variants_and_plug_ins_and_resumes(tmp_path, opened):
    (tmp_path / "variants.toml").write_text(VARIANTS)
    (tmp_path / "mine.py").write_text(PLUG_INS)
    options = "--problems bbob:1,8 --dimension 2 --trials 12 --seeds 2 --workers 2 --out out"
    contenders = "--samplers", "sao,sao-single,mine.py:Centre"
    optsvc("compare", "variants.toml", *options.split(), *contenders, cwd=tmp_path)
    out = tmp_path / "out"
    assert "ValueError: no idea yet" in opened(out)
    assert not (tmp_path / "runs").exists()

    curves = pd.read_csv(out / "curves.csv")
    assert len(curves) == 2 * 4 * 2 * 12
    failed = pd.read_csv(out / "runs.csv").groupby("sampler")["failed"].max()
    assert failed[failed > 0].to_dict() == {"mine.py:Centre": 2}
    finals = curves.query("evaluation == 12").set_index(["problem", "sampler", "seed"])["best"]
    rosenbrock = ioh.get_problem(8, instance=2, dimension=2)
    error = rosenbrock([0, 0]) - rosenbrock.optimum.y
    assert finals["f08 Rosenbrock", "mine.py:Centre", 1] == pytest.approx(error)
    assert not finals[:, "sao"].equals(finals[:, "sao-single"])
    medians = finals.groupby(["problem", "sampler"]).median().unstack()
    ranks = pd.read_csv(out / "ranks.csv", index_col="sampler")["mean_rank"]
    assert ranks.to_dict() == pytest.approx(medians.rank(axis=1).mean().to_dict())

    # Another number of workers makes a lost run again as it was, and no other.
    lost, *kept = (out / "finished-runs").iterdir()
    before, times = json.loads(lost.read_text())["errors"], [f.stat().st_mtime_ns for f in kept]
    lost.write_text("{")
    result = api.compare(
        tmp_path / "variants.toml",
        ["sao", "sao-single", f"{tmp_path}/mine.py:Centre"],
        **{"problems": "bbob:1,8", "dimension": 2, "trials": 12, "seeds": 2, "workers": 1},
        out=out,
    )
    assert json.loads(lost.read_text())["errors"] == before
    assert [file.stat().st_mtime_ns for file in kept] == times
    assert list(result.ranks["mean_rank"]) == pytest.approx(list(ranks))


def test_study_files_are_problems_with_their_own_seeds_and_directions(tmp_path):
    for name, direction in ("low", "minimize"), ("high", "maximize"):
        (tmp_path / name).mkdir()
        user_study(tmp_path / name, direction=direction, trials=3)
    (tmp_path / "variants.toml").write_text(VARIANTS)
    files = [tmp_path / name for name in ("low/study.toml", "high/study.toml", "variants.toml")]
    options = {"storage": tmp_path / "db", "out": tmp_path / "out", "workers": 1}
    result = api.compare(files, ["sao-single"], seeds=2, **options)
    runs = result.curves.groupby(["problem", "sampler", "seed"])["best"]
    assert runs.size().to_dict() == {
        (problem, sampler, seed): 3
        for problem in ("low-study", "high-study")
        for sampler in ("sao-single", "random")
        for seed in (0, 1)
    }
    assert runs.is_monotonic_increasing["high-study"].all()
    assert runs.is_monotonic_decreasing["low-study"].all()
    assert runs.first().nunique() == 8
    assert "cannot be told apart" in result.conclusion[0]


def test_each_problems_runs_are_known_by_their_names(tmp_path):
    file = user_study(tmp_path)
    file, names = file.with_contenders("sampler", ["guided-sao", optuna.samplers.RandomSampler])
    assert {comparison_of(p.spec) for p in sampler_runs(file, names, 2)} == {"study-compare5-f"}
    assert comparison_of(local_problem(file).spec) is None


def test_every_function_of_both_suites_has_its_minimum_in_its_space():
    for function in suite_functions("bbob", 3) + suite_functions("cec2022", None):
        best = dict(zip(function.space, function._function.optimum.x, strict=True))
        assert function.error(function(optuna.trial.FixedTrial(best))) < 1e-6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "name a study file"),
        ({"problems": "cec"}, "cec2022"),
        ({"problems": "bbob:0-3"}, "has 1 to 24"),
        ({"problems": "cec2022", "dimension": 5}, "10 or 20 dimensions"),
        ({"dimension": 5}, "Add --problems"),
        ({"problems": "bbob", "detach": True}, "runs in memory"),
        ({"problems": "bbob", "samplers": "sao", "report_only": True}, "nothing is drawn"),
        ({"problems": "bbob", "study": [{}, {}]}, "at most one study file"),
    ],
)
def test_a_wrong_request_is_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        api.compare(out=tmp_path, storage=tmp_path / "db", **options)


def test_problems_and_variants_that_clash_are_refused():
    def study(use):
        return {"search": {"objective": abs}, "samplers": {"mine": {"use": use}}}

    with pytest.raises(InputError, match="variant 'mine' differs"):
        read_several([study("sao"), study("ga")], None, direction="minimize")
    with pytest.raises(InputError, match="two problems are called 'abs'"):
        read_several([study("sao"), study("sao")], None, direction="minimize")


def test_without_ioh_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ioh", None)
    with pytest.raises(InputError, match=r"optsvc\[suites\]"):
        suite_functions("bbob", 2)
