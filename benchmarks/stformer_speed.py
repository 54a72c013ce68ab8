"""Time stformer's training step against the plain fp32 transcription kept in the tests.

python -m benchmarks.stformer_speed {default,best,accuracy,variables} [STUDY.toml]

With no study file it uses the simulated dam.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import torch

from objectives.model import Params, Setup
from objectives.models.neural.attention import AttentionNetwork
from objectives.models.neural.layers.spatiotemporal_transformer import (
    Architecture,
    SpatiotemporalTransformer,
)
from objectives.models.neural.stformer import AS_IN_THE_PAPER, STformer
from objectives.models.neural.trainer import Trainer
from objectives.models.neural.windows import Shape
from objectives.record import Record
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from optsvc.config.study_file import read_study
from tests.objectives.plain_stformer import PlainSTformer

BEST = {"patch_length": 17, "routers": 2, "heads": 9, "layers": 4, "epochs": 137, "d_model": 512}


class PlainAdamW:
    def __init__(self, weights, weight_decay):
        self.optimizer = torch.optim.AdamW(weights, weight_decay=weight_decay)

    def step(self, learning_rate):
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.step()


class PlainNetwork(AttentionNetwork):
    def _trainer(self, record: Record) -> Trainer:
        trainer = super()._trainer(record)
        self.network.network, self.network.bf16 = PlainSTformer(self.network.network), False
        trainer.optimizer = PlainAdamW(trainer.weights, self.params["weight_decay"])
        return trainer


class Plain(STformer):
    def make_learner(self) -> AttentionNetwork:
        return PlainNetwork(self.params, self.setup, self.layers)


def clock() -> float:
    """CPU time, which other jobs disturb least. On a GPU, wall time."""
    if not torch.cuda.is_available():
        return time.process_time()
    torch.cuda.synchronize()
    return time.perf_counter()


def steps(task: Task, params: Params, repeats: int) -> None:
    models = [kind(params, Setup(task.settings.horizon, True)) for kind in (Plain, STformer)]
    trainers = [model.learner._trainer(task.training_record) for model in models]
    origins = trainers[0].batches()[0]
    seconds = np.zeros((repeats, 2))
    for trainer in trainers:
        trainer.step(origins[:1])
    for repeat, index in np.ndindex(seconds.shape):  # In turns, so that both meet the same noise.
        started = clock()
        trainers[index].step(origins)
        seconds[repeat, index] = clock() - started
    plain, fast = np.median(seconds, axis=0)
    model, trainer = models[1], trainers[1]
    print(
        f"{sum(weight.numel() for weight in trainer.weights):,} weights, {model.learner.shape}, "
        f"batch {len(origins)}, bf16 {model.learner.network.bf16}: "
        f"plain {plain * 1e3:.0f} ms, fast {fast * 1e3:.0f} ms, {plain / fast:.2f} times"
    )


def accuracy(task: Task, width: int, seeds: int) -> None:
    for regression, kind in product([True, False], [Plain, STformer]):
        params, r2 = {"regression": regression, "d_model": width}, []
        for seed in range(seeds):
            model = kind(params, task.setup(seed))
            model.fit(task.training_record)
            predicted = model.forecast(task.tuning_record, task.validation)
            r2.append(task.score(task.validation, predicted).pooled_r2)
        print(
            f"{kind.__name__} {params}, bf16 {model.learner.network.bf16}: "
            f"validation R² {np.mean(r2):.4f} ({min(r2):.4f} to {max(r2):.4f})"
        )


def variables() -> None:
    for count in 50, 100, 250, 500:
        size = Architecture(patch_length=15, routers=2, heads=2, layers=2, d_model=32)
        network = SpatiotemporalTransformer(Shape(15, 30, count - 6, 6), size)
        inputs = torch.randn(16, 45, count - 6), torch.randn(16, 15, 6), torch.rand(16, 15, 6)
        seconds = []
        for _ in range(4):
            started = time.process_time()
            network(*inputs).square().mean().backward()
            seconds.append(time.process_time() - started)
        print(f"{count} variables: {min(seconds) * 1e3:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["default", "best", "accuracy", "variables"])
    parser.add_argument("study", type=Path, nargs="?")
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--width", type=int, default=32, help="d_model, for accuracy")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    if arguments.study:
        file = read_study(arguments.study, None)
        task = Task(file.record, file.task)
    else:
        task = Task(simulate_dam(), TaskSettings())
    batch = {"batch_size": arguments.batch}
    match arguments.what:
        case "default":
            steps(task, batch, repeats=40)
        case "best":
            steps(task, BEST | AS_IN_THE_PAPER | batch, repeats=2)
        case "accuracy":
            accuracy(task, arguments.width, seeds=3)
        case "variables":
            variables()


if __name__ == "__main__":
    main()
