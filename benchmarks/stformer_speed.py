"""What a training step of stformer costs, and how much CPU time a validation score takes.

python -m benchmarks.stformer_speed {default,best,variables,training} [STUDY.toml]

`default` and `best` time a step against the plain fp32 transcription kept in the tests. `training`
fits on the training period with more or fewer epochs, with and without resampled loads.
With no study file it uses the simulated dam.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from objectives.model import Params, Setup
from objectives.models.neural.attention_networks import ResponseNetwork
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


class PlainNetwork(ResponseNetwork):
    def _trainer(self, record: Record) -> Trainer:
        trainer = super()._trainer(record)
        self.network.network, self.network.bf16 = PlainSTformer(self.network.network), False
        trainer.optimizer = torch.optim.AdamW(trainer.weights)
        return trainer


class Plain(STformer):
    def make_learner(self) -> ResponseNetwork:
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


def training(task: Task, seeds: int) -> None:
    """The first row is the control: the least-squares start of the mix, with no training."""
    rows = [{"epochs": 1, "learning_rate": 1e-12}]
    rows += [
        {"epochs": epochs, "resampled_share": share} for share in (0, 0.75) for epochs in (3, 10)
    ]
    STformer(rows[0], task.setup()).fit(task.training_record)  # It pays for late imports.
    for params in rows:
        results = []
        for seed in range(seeds):
            model, started = STformer(params, task.setup(seed)), clock()
            model.fit(task.training_record)
            seconds = clock() - started
            predicted = model.forecast(task.tuning_record, task.validation)
            results.append((task.score(task.validation, predicted).pooled_r2, seconds))
        r2, seconds = np.median(results, axis=0)
        print(f"{params}: validation R² {r2:.4f} in {seconds:.1f} s", flush=True)


def variables() -> None:
    for count in 50, 100, 250, 500:
        size = Architecture(patch_length=6, routers=2, heads=1, layers=2, d_model=16)
        network = SpatiotemporalTransformer(Shape(30, 30, count, 6), size)
        loads = torch.randn(16, 60, count)
        seconds = []
        for _ in range(4):
            started = time.process_time()
            network(loads).square().mean().backward()
            seconds.append(time.process_time() - started)
        print(f"{count} variables: {min(seconds) * 1e3:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["default", "best", "variables", "training"])
    parser.add_argument("study", type=Path, nargs="?")
    parser.add_argument("--batch", type=int, default=16)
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
        case "training":
            training(task, seeds=3)
        case "variables":
            variables()


if __name__ == "__main__":
    main()
