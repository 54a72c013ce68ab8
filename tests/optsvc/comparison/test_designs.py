from itertools import pairwise

import pytest

from objectives.errors import InputError
from optsvc.api.running import submit
from optsvc.comparison.designs import (
    SWITCHES,
    fold_tasks,
    model_entries,
    sampler_runs,
)
from optsvc.events import Reporter
from optsvc.results.comparison_folder import ComparisonFolder, identities
from tests.optsvc.studies import dam_study, user_study


def test_runs_differ_in_sampler_and_seed_alone(small_dam):
    file = dam_study(small_dam, seed=3, pruner="median", time_limit=5)
    specs = [run.spec for run in sampler_runs(*file.with_contenders("sampler", "SAO, tpe,sao"), 2)]
    assert [(spec.search.sampler, spec.search.seed) for spec in specs] == [
        (sampler, seed) for seed in (3, 4) for sampler in ("sao", "tpe", "random")
    ]
    assert len({p.search.model_dump_json(exclude={"sampler", "seed"}) for p in specs}) == 1
    search = specs[0].search
    assert (search.pruner, search.time_limit, search.training_seed) == ("none", None, 3)
    assert specs[0].sequential and not search.start_from_defaults


def test_another_budget_or_training_seed_is_another_study(small_dam):
    files = [dam_study(small_dam, **search) for search in ({}, {"trials": 9}, {"seed": 1})]
    names = [run.spec.name for file in files for run in sampler_runs(file, ["sao"], 2)]
    assert len(set(names)) == len(names)


def test_population_settings_do_not_stop_the_other_samplers(small_dam, sqlite):
    file = dam_study(small_dam, population_size=4, dual_population=True)
    assert len(submit(sqlite, sampler_runs(file, [], 1), Reporter())) == 8


@pytest.mark.parametrize(
    ("search", "samplers", "seeds", "message"),
    [
        ({}, ["soa"], 2, "unknown sampler 'soa'"),
        ({}, ["random"], 2, "name a sampler"),
        ({}, ["sao"], 0, "at least 1"),
        ({"model": "persistence"}, ["sao"], 2, "cannot differ"),
    ],
)
def test_a_pointless_comparison_is_refused(small_dam, search, samplers, seeds, message):
    with pytest.raises(InputError, match=message):
        sampler_runs(dam_study(small_dam, **search), samplers, seeds)


def test_the_ablation_has_the_nine_rows_of_table_3(small_dam):
    file = dam_study(small_dam)
    folds = fold_tasks(file, None)
    specs = {
        entry.name: entry.problems(file, folds)[0].spec for entry in model_entries(file, [], True)
    }
    rows = [
        (s.model, s.sampler if s.trials > 1 else None, *(s.ranges.get(key) for key in SWITCHES))
        for s in (spec.search for spec in specs.values())
    ]
    assert rows[:9] == [
        ("stformer", "sao", True, True, True),
        ("stformer", "sao", False, True, True),
        ("stformer", "sao", True, False, True),
        ("stformer", "sao", True, True, False),
        ("stformer", None, True, True, True),
        ("stformer", "pso", True, True, True),
        ("transformer", None, None, None, None),
        ("transformer", "pso", None, None, None),
        ("transformer", "sao", None, None, None),
    ]
    for spec in list(specs.values())[:9]:
        assert spec.search.ranges.items() >= {"regression": False, "resampled_share": 0}.items()
    assert list(specs)[9:] == ["hst", "hst (untuned)", "persistence"]
    assert len({spec.name for spec in specs.values()}) == 12


@pytest.mark.parametrize(
    ("model", "ranges"), [("auto", {"family": ["hst", "svr"]}), ("svr", {"c": 2.0})]
)
def test_one_models_ranges_do_not_stop_the_others(small_dam, model, ranges):
    file = dam_study(small_dam, model=model, ranges=ranges)
    entries = model_entries(file, [model, "hstt"], False)
    specs = [entry.problems(file, fold_tasks(file, None))[0].spec for entry in entries]
    assert [spec.search.ranges for spec in specs] == [ranges, {}, {}, {}, {}]


def test_folds_expand_and_their_test_periods_follow_one_another(small_dam):
    folds = list(fold_tasks(dam_study(small_dam), 3).values())
    assert len(folds) == 3
    for earlier, later in pairwise(folds):
        assert later.train == range(earlier.train.start, earlier.validation.stop)
        assert later.test.start == earlier.test.stop
    with pytest.raises(InputError, match="--folds 200"):
        fold_tasks(dam_study(small_dam), 200)


def test_evaluate_needs_a_dam(tmp_path):
    with pytest.raises(InputError, match="optsvc compare"):
        fold_tasks(user_study(tmp_path), None)


def test_only_a_grown_comparison_replaces_a_report(tmp_path):
    file, out = user_study(tmp_path), tmp_path / "out"

    def folder(command, samplers, seeds):
        return ComparisonFolder(
            out, "name", command, identities(sampler_runs(file, samplers, seeds))
        )

    def write(folder, text):
        with folder.writing(Reporter()) as stage:
            (stage / "report.html").write_text(text, encoding="utf-8")

    beside = folder("compare", ["pso"], 2)  # it runs at the same time as the others
    write(folder("compare", ["sao"], 2), "small")
    write(folder("compare", ["sao", "ga"], 3), "grown")
    assert not (out / "earlier").exists()
    with pytest.raises(InputError, match="not written by optsvc evaluate"):
        folder("evaluate", ["sao"], 2)
    write(beside, "other")
    assert (out / "earlier/name/report.html").read_text(encoding="utf-8") == "grown"
    (out / "compare.json").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match=r"compare\.json was not written"):
        folder("compare", ["pso"], 2)
