"""Paper 1's ablation and model table, and paper 2's table, over several seeds.

    python -m benchmarks.paper_tables STUDY.toml [--tables ablation models paper2] [--seeds 3]

Each is `optsvc evaluate` with SAO. A seed serves both the sampler and the training. No network
uses a regression unless its name says so. A run that is stopped resumes.
"""

import argparse
import tomllib
from pathlib import Path

import pandas as pd

import optsvc
from benchmarks.cache import Cache

ATTENTION = ("stformer", "transformer", "informer", "reformer")
RECURRENT = ("sagru", "gru", "lstm")
RANGES = {name: {"epochs": 10, "resampled_share": 0.0} for name in ATTENTION}
RANGES |= {name: {"regression": False} for name in RECURRENT}
VARIANTS = {f"vmd-{kind}": {"use": "vmd-sagru", "network": kind} for kind in ("gru", "lstm")}
TABLES = {
    "ablation": [],
    # The ablation has the rows of stformer and transformer.
    "models": ["informer", "reformer", "kalman-stformer", "rf", "svr", "mlp", "catboost", "kalman"],
    "paper2": [*RECURRENT, "vmd-sagru", *VARIANTS],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("runs/paper-tables"))
    arguments = parser.parse_args()
    study = tomllib.loads(arguments.study.read_text(encoding="utf-8"))
    beside = arguments.study.resolve().parent
    study["data"]["files"] = [str(beside / file) for file in study["data"]["files"]]
    study |= {"search": {"ranges": RANGES}, "models": VARIANTS}
    folder = Cache(arguments.out, study, arguments.trials).folder
    for table in arguments.tables:
        summaries = [
            optsvc.evaluate(
                study,
                TABLES[table],
                ablation=table == "ablation",
                sampler="sao",
                trials=arguments.trials,
                seed=seed,
                workers=arguments.workers,
                storage=folder / "studies.db",
                out=folder / f"{table}-{seed}",
            ).summary
            for seed in range(arguments.seeds)
        ]
        rows = pd.concat(summaries).groupby("Model", sort=False)
        rmse = next(name for name in summaries[0] if name.startswith("Test RMSE"))
        shown = rows[["Validation R²", "Test R²", rmse]].median()
        shown["By seed"] = rows[rmse].agg(lambda own: ", ".join(f"{each:.3f}" for each in own))
        shown["Failed"] = rows["Failed"].sum()
        print(f"\n{table}: medians", shown.round(4).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
