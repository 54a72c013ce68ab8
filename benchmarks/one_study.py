"""Is a point predicted as well among the others of its dam as in a study of its own?

    python -m benchmarks.one_study $DATA/icold2022.toml $DATA/icold2022-others.toml

The studies must share their files, loads and periods. Each search has the defaults and one worker.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import optsvc
from benchmarks.cache import Cache
from optsvc.config.study_file import read_study, read_tables

ICOLD_UNITS = {"PZCB2": "m", "PZCB3": "m", "Seepage": "L/min"}
"""Its workbook does not state them."""


def errors_of(path: Path, points: list[str], seed: int) -> pd.Series:
    study = read_tables(path)
    study["data"] |= {
        "files": [path.parent / file for file in study["data"]["files"]],
        "points": points,
        "point": {name: {"unit": ICOLD_UNITS[name]} for name in ICOLD_UNITS.keys() & set(points)},
    }
    with tempfile.TemporaryDirectory() as folder:
        places = {"out": Path(folder, "out"), "storage": Path(folder, "studies.db")}
        return optsvc.tune(study, seed=seed, workers=1, **places).scores["mae"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs/one-study"))
    given = parser.parse_args()
    records = [read_study(path).record for path in given.studies]
    points = [point for record in records for point in record.roles.points]
    cache = Cache(given.out, [record.digest for record in records])

    def errors(chosen: list[str], seed: int) -> pd.Series:
        key = f"{[points.index(point) for point in chosen]}-{seed}"
        return cache.value(key, errors_of, given.studies[0], chosen, seed)

    together, alone = {}, {}
    for seed in range(given.seeds):
        together[seed] = errors(points, seed)
        alone[seed] = pd.concat([errors([point], seed) for point in points])
    together, alone = pd.DataFrame(together), pd.DataFrame(alone)
    table = pd.DataFrame({"one study": together.median(axis=1), "alone": alone.median(axis=1)})
    table["ratio"] = table["one study"] / table["alone"]
    print("Test MAE, as the median over the seeds, and then the ratio of each seed")
    print(table.join(together / alone).to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
