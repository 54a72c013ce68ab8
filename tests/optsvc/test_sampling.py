import subprocess
import sys

import numpy as np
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


class Remembering(optuna.samplers.BaseSampler):
    """Written as Optuna's tutorial writes one: a generator and a count, and no `reseed_rng`."""

    def __init__(self):
        self.rng, self.asked = np.random.RandomState(0), 0

    def infer_relative_search_space(self, study, trial):
        return {}

    def sample_relative(self, study, trial, search_space):
        self.asked += 1
        trial_id = trial._trial_id
        study._storage.set_trial_user_attr(trial_id, "asked", self.asked)
        return {}

    def sample_independent(self, study, trial, param_name, param_distribution):
        return self.rng.uniform(param_distribution.low, param_distribution.high)


def line(trial):
    _ = trial.relative_params
    return trial.suggest_float("x", 0, 1)


def in_turns(make, workers, trials, objective=line):
    """Each worker has its own sampler and, as in the service, its own study attributes."""
    study, own = optuna.create_study(), [make() for _ in range(workers)]
    for number in range(trials):
        study._storage._studies[study._study_id].system_attrs.clear()
        study.sampler = own[number % workers]
        study.optimize(objective, 1)
    return study


@pytest.mark.parametrize(
    "maker",
    [
        Remembering,
        Remembering(),
        optuna.samplers.TPESampler(seed=1),
        lambda: optuna.samplers.RandomSampler(seed=1),
        optuna.samplers.QMCSampler,
        lambda seed: optuna.samplers.GridSampler({"x": [n / 9 for n in range(10)]}, seed=seed),
    ],
)
def test_any_sampler_gives_each_worker_other_points(maker):
    study = in_turns(lambda: make_sampler("own", maker, seed=0), workers=3, trials=9)
    assert len(set(configurations(study))) == 9


def test_a_sampler_keeps_what_it_remembers():
    study = in_turns(lambda: make_sampler("own", Remembering, seed=0), workers=1, trials=3)
    assert [trial.user_attrs["asked"] for trial in study.trials] == [1, 2, 3]


@pytest.mark.parametrize("name", ["cmaes", "qmc", "nsga2"])
def test_a_run_does_not_depend_on_which_workers_take_its_trials(name):
    one, three = (
        in_turns(lambda: make_sampler(name, seed=0, n_trials=30), workers, 30, bowl)
        for workers in (1, 3)
    )
    assert configurations(one) == configurations(three)


@pytest.mark.parametrize("maker", [None, optuna.samplers.CmaEsSampler(seed=0)])
def test_cmaes_converges_and_neither_stores_nor_loads_a_pickle(maker):
    def sphere(trial):
        trial.storage.set_trial_system_attr(trial._trial_id, "cma:optimizer:0", "not a pickle")
        return sum((trial.suggest_float(name, -5, 5) - 1) ** 2 for name in "xy")

    study = in_turns(lambda: make_sampler("cmaes", maker, seed=0), 3, 200, sphere)
    assert study.best_value < 1e-3
    assert max(len(str(trial.system_attrs)) for trial in study.trials) < 100


def test_a_sampler_gets_only_the_keywords_that_it_accepts():
    class Wrapper(optuna.samplers.RandomSampler):
        def __init__(self, n_trials, *, flavour="plain", **others):
            got.append((n_trials, flavour, others))
            super().__init__(**others)

    got = []
    make_sampler("own", Wrapper, seed=4, n_trials=9, search_space={}, options={"flavour": "hot"})
    assert got == [(9, "hot", {"seed": 4})]
    with pytest.raises(InputError, match="Did you mean 'flavour'"):
        make_sampler("own", Wrapper, seed=4, options={"flavor": "hot"})


@pytest.mark.parametrize(
    ("maker", "message"),
    [(3, "not an Optuna sampler"), (lambda: 3, "gives an? int"), (lambda: 1 / 0, "ZeroDivision")],
)
def test_what_is_no_sampler_is_refused(maker, message):
    with pytest.raises(InputError, match=message):
        make_sampler("own", maker, seed=0)
