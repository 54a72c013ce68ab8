import subprocess
import sys

import optuna
import pytest

from objectives.errors import InputError
from optsvc.config.sampling import DEFAULT_SAMPLER, SAMPLERS, make_sampler
from samplers.testing.studies import bowl, configurations, run


@pytest.mark.parametrize("name", SAMPLERS)
def test_workers_with_one_seed_do_not_repeat_each_other(name):
    storage = optuna.storages.InMemoryStorage()
    study = optuna.create_study(storage=storage, study_name="shared")
    for _ in range(4):  # the last three trials come from a model, and run side by side
        trials = []
        for _ in range(3 if study.trials else 4):
            sampler = make_sampler(name, seed=0)
            trial = optuna.load_study(study_name="shared", storage=storage, sampler=sampler).ask()
            trials.append((trial.number, bowl(trial)))
        for number, value in trials:
            study.tell(number, value)
    assert len(set(configurations(study))) == 13


@pytest.mark.parametrize("name", ["tpe", "random"])
def test_optunas_samplers_resume_exactly(name):
    resumed = run(make_sampler(name, seed=3), bowl, 7)
    resumed.sampler = make_sampler(name, seed=3)
    resumed.optimize(bowl, 7)
    assert configurations(resumed) == configurations(run(make_sampler(name, seed=3), bowl, 14))
    assert configurations(resumed) != configurations(run(make_sampler(name, seed=4), bowl, 14))


def test_options_reach_the_sampler():
    study = run(
        make_sampler("pso", seed=0, options={"population_size": 3, "dual_population": True}),
        bowl,
        4,
    )
    assert study.trials[3].user_attrs["generation"] == 1
    assert study.trials[3].user_attrs["group"] in ("explore", "exploit")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("guided_sao", {}, "Did you mean 'guided-sao'"),
        ("tpe", {"population_size": 8}, "takes no population_size"),
        ("bo", {"dual_population": True}, "takes no dual_population"),
        ("ga", {"population_size": 1}, "population_size must be a whole number of at least 3"),
        ("random", {"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_is_named(name, options, message):
    with pytest.raises(InputError, match=message):
        make_sampler(
            name,
            seed=options.get("seed", 0),
            options={k: v for k, v in options.items() if k != "seed"},
        )


def test_only_bo_needs_torch():
    code = (
        "import sys, optuna\n"
        "from optsvc.config.sampling import make_sampler\n"
        f"for name in ('{DEFAULT_SAMPLER}', 'tpe'):\n"
        "    study = optuna.create_study(sampler=make_sampler(name, seed=0))\n"
        "    study.optimize(lambda trial: trial.suggest_float('x', 0, 1), 12)\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
