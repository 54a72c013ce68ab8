"""What the tests of the samplers share."""

from functools import partial

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from samplers import GASampler, GuidedSAOSampler, GWOSampler, PSOSampler, SAOSampler

TEXTBOOK = [GWOSampler, GASampler, PSOSampler]
ALL = [SAOSampler, GuidedSAOSampler, *TEXTBOOK]
DUAL = [partial(kind, dual_population=True) for kind in TEXTBOOK]
GRID = {
    "n": IntDistribution(1, 4),
    "share": FloatDistribution(0.1, 0.3, step=0.2),
    "label": CategoricalDistribution(["a", "b", None]),
}


def work_on_each(url, kinds, objective, trials, space=None):
    storage = optuna.storages.RDBStorage(url)
    for kind in kinds:
        name = f"{kind.__name__} {objective.__name__}"
        sampler = kind(seed=0, n_trials=18, search_space=space)
        optuna.load_study(study_name=name, storage=storage, sampler=sampler).optimize(
            objective, trials
        )
