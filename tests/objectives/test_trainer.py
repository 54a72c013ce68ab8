import copy
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch

from objectives.model import Setup
from objectives.models.neural.adamw import AdamW
from objectives.models.neural.trainer import THREADED_BYTES, Trainer
from objectives.models.neural.transformers import Transformer
from objectives.models.neural.windows import Shape, Windows


def test_a_batch_too_large_for_memory_is_taken_in_parts_with_the_same_gradient(monkeypatch):
    rng = np.random.default_rng(0)
    readings = np.where(rng.random((200, 2)) < 0.3, rng.normal(size=(200, 2)), np.nan)
    shape = Shape(14, 10, 3, 2)
    windows = Windows(rng.normal(size=(200, 3)), readings, shape, True, torch.device("cpu"))
    model = Transformer({}, Setup(10, history=True))

    def step():
        torch.manual_seed(0)
        trainer = Trainer(model.layers(shape), windows, model.params)
        loss = trainer.step(trainer.origins[:32])
        return trainer.windows_at_once, [loss, *(weight.grad for weight in trainer.weights)]

    at_once, whole = step()
    monkeypatch.setattr("objectives.models.neural.trainer.ACTIVATION_BYTES", 500e3)
    in_a_part, parted = step()
    assert 1 < in_a_part < 16 < 32 < at_once
    torch.testing.assert_close(parted, whole)


@pytest.mark.parametrize(
    ("batch_size", "limit", "expected"),
    [(32, THREADED_BYTES, 1), (5000, THREADED_BYTES, 3), (1, None, 3)],
    ids=["small", "large batch", "large weights"],
)
def test_only_large_steps_use_threads(small_dam, request, monkeypatch, batch_size, limit, expected):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(3)
    model = Transformer({"epochs": 1, "batch_size": batch_size}, Setup(30, history=True))
    if limit is None:
        learner = model.learner
        learner.prepare(small_dam)
        limit = sum(weight.nbytes for weight in learner.build(learner.shape).parameters())
    monkeypatch.setattr("objectives.models.neural.trainer.THREADED_BYTES", limit)
    during = []
    model.fit(small_dam.until(200), lambda _: during.append(torch.get_num_threads()))
    assert during == [expected]
    assert torch.get_num_threads() == 3


def test_no_window_without_a_reading_in_its_horizon_is_trained_on():
    readings = np.full((30, 1), np.nan)
    readings[[10, 29]] = 1
    windows = Windows(np.zeros((30, 1)), readings, Shape(5, 3, 1, 1), True, torch.device("cpu"))
    assert windows.training_origins().tolist() == [8, 9, 10, 27, 28, 29]


def test_the_optimizer_is_torchs_adamw():
    torch.manual_seed(0)
    ours = torch.nn.ModuleList([torch.nn.Linear(3, 1), torch.nn.Linear(3, 1)])
    theirs, inputs = copy.deepcopy(ours), torch.randn(8, 3)
    optimizer = AdamW(list(ours.parameters()), weight_decay=0.3)
    reference = torch.optim.AdamW(theirs.parameters(), lr=0.1, weight_decay=0.3)
    for used in 0, 0, 1, 0, 1:
        for layers in ours, theirs:
            layers.zero_grad()
            layers[used](inputs).square().mean().backward()
        optimizer.step(0.1)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_training_does_not_import_torchs_compiler():
    code = """
import sys
from objectives.models import model_class
from objectives.model import Setup
from objectives.simulation import simulate_dam

for name in "sagru", "stformer":
    model = model_class(name)({"epochs": 1, "regression": False}, Setup(30, True))
    model.fit(simulate_dam().until(400))
print("torch._dynamo" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
