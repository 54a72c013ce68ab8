"""A training that is cut off goes on from its checkpoint, and ends as an unbroken one does."""

import copy
import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import optuna
import pytest
import torch
from torch import nn

from objectives.checkpoint import Checkpoint
from objectives.errors import InputError
from objectives.model import Setup
from objectives.models import TorchModel, model_class
from objectives.objective import DamObjective
from objectives.settings import TaskSettings
from objectives.snapshots import pack, unpack
from objectives.task import Task


class Killed(BaseException):
    pass


class Shelf:
    """Takes every checkpoint, and ends the training as it takes the `last`."""

    most_bytes = 10**8

    def __init__(self, content=None, last=None):
        self.content, self.last, self.saves, self.reasons = content, last, 0, []
        self.give_up = self.reasons.append

    def load(self):
        return self.content or {}

    def is_due(self):
        return True

    def save(self, content):
        self.content, self.saves = content, self.saves + 1
        if self.saves == self.last:
            raise Killed


def broken_and_resumed(run, last):
    """What `run(checkpoint)` gives on its second attempt, and the checkpoints which that takes."""
    first = Shelf(last=last)
    with pytest.raises(Killed):
        run(Checkpoint(first))
    second = Shelf(first.content)
    return run(Checkpoint(second)), second.saves


class Normalised(TorchModel):
    def module(self, inputs, outputs):
        hidden = nn.Flatten(), nn.LazyLinear(8), nn.BatchNorm1d(8), nn.Dropout(0.3)
        return nn.Sequential(*hidden, nn.Linear(8, outputs))


@pytest.mark.parametrize(
    "name", ["sagru", "lstm", "stformer", "kalman-informer", "reformer", "vmd-sagru", Normalised]
)
def test_a_resumed_network_has_the_weights_of_an_unbroken_one(small_dam, name):
    kind = model_class(name) if isinstance(name, str) else name
    record, setup = small_dam.until(200), Setup(30, history=True)
    own = {
        "vmd-sagru": {"span": 128, "levels": 2},
        "stformer": {"resampled_share": 0.5, "window": 6},
    }
    params = {"epochs": 4, "batch_size": 64} | own.get(name, {})

    def fit(checkpoint):
        model, epochs = kind(params, replace(setup, checkpoint=checkpoint)), []
        model.fit(record, epochs.append)
        return model.state(), epochs

    (state, epochs), _ = broken_and_resumed(fit, last=2)
    np.testing.assert_equal(state, fit(Checkpoint())[0])
    assert epochs == [3, 4]


def test_a_trial_of_several_fits_repeats_none(small_dam):
    task = Task(small_dam, TaskSettings(horizon=30, screen=False))
    objective = DamObjective(task, Normalised, ranges={"epochs": 3}, score="rolling")
    fits = len(objective.validation.periods)

    def evaluate(checkpoint):
        trial = optuna.trial.FixedTrial(objective.default_params)
        trial.checkpoint = checkpoint
        return objective(trial)

    assert fits > 1
    assert broken_and_resumed(evaluate, last=3) == (evaluate(None), 2 * fits - 3)


def test_the_checkpoint_of_another_fit_is_not_used(small_dam):
    def fit(shelf, days=200, seed=0, **params):
        setup, epochs = Setup(30, True, seed, checkpoint=Checkpoint(shelf)), []
        Normalised({"epochs": 3} | params, setup).fit(small_dam.until(days), epochs.append)
        return epochs

    fit(shelf := Shelf())
    assert fit(Shelf(shelf.content)) == [3]
    for other in {"days": 210}, {"seed": 1}, {"learning_rate": 0.02}:
        assert fit(Shelf(shelf.content), **other) == [1, 2, 3]


def test_every_kind_of_part_and_the_global_generators_go_on():
    def run(checkpoint):
        for seed in random.seed, np.random.seed, torch.manual_seed:
            seed(0)
        rng, old, shuffler = np.random.default_rng(0), np.random.RandomState(0), torch.Generator()
        total, weight, drawn, best = np.zeros(()), nn.Parameter(torch.zeros(2)), [], {"gone": 1}
        parts = {"rng": rng, "old": old, "shuffler": shuffler, "total": total, "weight": weight}
        for step in checkpoint.resumable("abc", parts | {"drawn": drawn, "best": best}):
            drawn += [random.gauss(), np.random.normal(), rng.random(), old.rand()]
            total += float(torch.rand((), generator=shuffler))
            weight.data += torch.rand(2)
            best[step] = best.pop("gone", None)
        return drawn, float(total), weight.tolist(), best

    assert broken_and_resumed(run, last=1)[0] == run(Checkpoint())


@pytest.mark.parametrize("last", range(1, 9))
def test_loops_within_loops_and_a_break_go_on_from_any_checkpoint(last):
    def run(checkpoint):
        scores, rng = [], np.random.default_rng(0)
        for fold in checkpoint.resumable(range(3), {"scores": scores, "rng": rng}):
            total = np.zeros(())
            for epoch in checkpoint.resumable(range(3 + fold), {"total": total, "rng": rng}):
                total += rng.random()
                if fold == 1 and epoch == 2:
                    break
            scores.append(float(total))
        return scores

    assert broken_and_resumed(run, last)[0] == run(Checkpoint())


def test_what_other_names_refer_to_goes_on_as_in_an_unbroken_loop():
    def train(shelf):
        weight, origin = torch.zeros(1, requires_grad=True), np.ones(2)
        optimizer, state = torch.optim.SGD([weight], 0.1), {"losses": [], "x": origin}
        losses, best = state["losses"], {"weight": weight.detach()}
        parts = {"weights": [weight], "state": state, "best": best}
        for step in Checkpoint(shelf).resumable(range(5), parts):
            optimizer.zero_grad()
            ((weight - 1) ** 2).backward()
            optimizer.step()
            losses.append(weight.item())
            state["x"] = state["x"] + origin
            best["weight"] = best["weight"] if step else weight.detach().clone()
        return state["losses"], state["x"].tolist(), best["weight"].item(), weight.item()

    with pytest.raises(Killed):
        train(shelf := Shelf(last=3))
    assert train(Shelf(shelf.content)) == train(None)


def test_a_loop_in_another_thread_just_runs():
    checkpoint = Checkpoint(shelf := Shelf())
    with ThreadPoolExecutor() as pool:
        steps = pool.submit(lambda: list(checkpoint.resumable(range(2), {}))).result()
    assert steps == [0, 1] and not shelf.saves


def test_an_optimizers_nested_state_comes_back_with_its_types_and_order_in_memory():
    columns = torch.linalg.qr(torch.randn(3, 3)).Q
    tensors = [[columns, []], [torch.ones(2, dtype=torch.bfloat16), torch.tensor(3)]]
    plain = {
        0: (0.9, None, "text", b"\0"),
        "far": 2**100,
        "best": -math.inf,
        "at": Counter([1]),
        "s": {2},
    }
    arrays = [np.float32(1.5), np.asfortranarray(np.eye(2, 3)), np.zeros(0, bool)]
    back = unpack(pack([tensors, plain, arrays]))
    torch.testing.assert_close(back[0], tensors, rtol=0, atol=0, check_stride=True)
    assert not columns.is_contiguous() and repr(back[1:]) == repr([plain, arrays])
    assert np.isfortran(back[2][1])


def test_what_cannot_be_kept_is_named():
    with pytest.raises(InputError, match="'best' is a float, which cannot be restored in place"):
        Checkpoint().resumable(range(3), {"best": 0.5})
    shelf = Shelf()
    assert list(Checkpoint(shelf).resumable(range(2), {"held": [print]})) == [0, 1]
    assert not shelf.content and "builtin_function_or_method, which is no" in shelf.reasons[0]


def test_a_copy_of_a_model_leaves_the_checkpoint_alone():
    shelf = Shelf()
    copied = copy.deepcopy(Setup(30, True, checkpoint=Checkpoint(shelf)))
    assert list(copied.checkpoint.resumable(range(2), {})) == [0, 1] and not shelf.saves
