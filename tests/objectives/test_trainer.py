from functools import partial

import numpy as np
import pytest
import torch

from objectives.model import Setup
from objectives.models.neural.trainer import THREADED_BYTES, Trainer, repeatable
from objectives.models.neural.transformers import KalmanTransformer
from objectives.models.neural.windows import Shape, Windows


def test_a_batch_too_large_for_memory_is_taken_in_parts_with_the_same_gradient(monkeypatch):
    rng = np.random.default_rng(0)
    readings = np.where(rng.random((200, 2)) < 0.3, rng.normal(size=(200, 2)), np.nan)
    shape = Shape(14, 10, 3, 2)
    windows = Windows(rng.normal(size=(200, 3)), readings, shape, True, torch.device("cpu"))
    model = KalmanTransformer({}, Setup(10, history=True))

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
    model = KalmanTransformer({"epochs": 1, "batch_size": batch_size}, Setup(30, history=True))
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


def test_a_gpu_gets_deterministic_kernels_for_the_time_of_a_fit():
    def settings():
        fused = torch.backends.cuda.mem_efficient_sdp_enabled()
        return torch.are_deterministic_algorithms_enabled(), fused

    with repeatable(torch.device("cuda")):
        assert settings() == (True, False)
    with repeatable(torch.device("cpu")):
        assert settings() == (False, True)
