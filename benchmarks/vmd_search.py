"""Does the choice of K and α run to a bound?

    python -m benchmarks.vmd_search icold2022.toml

For each point's training readings: where each aggregate of the modes' entropies is lowest on a
grid, and what the wolves choose.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.models.neural.decomposition.entropy import permutation_entropy
from objectives.models.neural.decomposition.mode_search import choose_modes, fitness
from objectives.models.neural.decomposition.splitter import PointReadings
from objectives.models.neural.decomposition.vmd import vmd
from objectives.settings import TaskSettings
from objectives.simulation import simulate_dam
from objectives.task import Task
from optsvc.config.study_file import read_study

GRID = list(product(range(3, 11), (2000, 3500, 6000, 10_000)))


def choices(readings):
    days = np.flatnonzero(~np.isnan(readings))
    spans = PointReadings.of(days, readings[days]).search_spans(256)
    scores = {}
    for count, alpha in GRID:
        parts = vmd(spans, np.zeros(count), alpha).parts
        entropy = permutation_entropy(parts[:, :-1]).mean(axis=0)
        scores[f"{count}, {alpha}"] = {
            "least entropy": entropy.min(),
            "mean entropy": entropy.mean(),
            "ours": fitness(spans, parts),
        }
    grid = pd.DataFrame(scores).T
    count, alpha = choose_modes(spans)
    found = fitness(spans, vmd(spans, np.zeros(count), alpha).parts)
    return grid.idxmin().to_dict() | {
        "wolves": f"{count}, {alpha}",
        "wolves less grid": round(found - grid["ours"].min(), 3),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    study = read_study(parser.parse_args().study)
    table = {}
    for task in Task(study.record, study.task), Task(simulate_dam(), TaskSettings()):
        record = task.training_record
        table |= zip(record.roles.points, map(choices, record.readings.T), strict=True)
    print(pd.DataFrame(table).T.to_string())
