import optuna
import pytest

from objectives.tuning.pruning import HopelessPruner
from samplers.core.curves import EPOCHS


def train(study, curve, parameter="x", finish=True):
    """The epoch after which the trial is pruned, if it is."""
    trial = study.ask()
    trial.suggest_float(parameter, 0, 1)
    trial.set_user_attr(EPOCHS, len(curve))
    for epoch, r2 in enumerate(curve, 1):
        trial.report(r2, epoch)
        if trial.should_prune():
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            return epoch
    if finish:
        study.tell(trial, curve[-1])
    return None


@pytest.fixture
def study():
    return optuna.create_study(direction="maximize", pruner=HopelessPruner())


@pytest.mark.parametrize("finish", [True, False], ids=["completed", "running"])
def test_a_trial_far_behind_another_ends_at_once(study, finish):
    assert train(study, [0.98] * 10, finish=finish) is None
    assert train(study, [0.5] * 10) == 1


def test_a_slow_starter_has_half_its_epochs_to_catch_up(study):
    for r2 in 0.98, 0.97, 0.99:
        train(study, [r2] * 10)
    assert train(study, [0.92] * 10) == 5
    assert train(study, [0.92] * 4 + [0.995] * 6) is None


def test_a_longer_training_is_compared_at_the_same_share_of_it(study):
    for _ in range(2):
        train(study, [0.5, 0.8, 0.9, 0.99])
    assert train(study, [0.4, 0.5, 0.7, 0.8, 0.85, 0.9, 0.99, 0.995]) is None


def test_another_family_is_no_rival(study):
    train(study, [0.99] * 10, parameter="stformer.x")
    assert train(study, [0.5] * 10, parameter="sagru.x") is None


def test_a_failed_trial_is_no_rival(study):
    train(study, [0.99] * 10, finish=False)
    study.tell(0, state=optuna.trial.TrialState.FAIL)
    assert train(study, [0.5] * 10) is None
