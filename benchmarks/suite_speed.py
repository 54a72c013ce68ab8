"""The CPU time of `compare` on BBOB, with its report, against a plain in-memory Optuna loop.

python -m benchmarks.suite_speed [--seeds 10] [--workers 1]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence

SAMPLERS = "sao,gwo,ga,pso"
DIMENSION, TRIALS, FIRST_SEED = 6, 300, 20

PLAIN_LOOP = f"""
import sys
import ioh, optuna, samplers

optuna.logging.set_verbosity(optuna.logging.ERROR)
names = [f"x{{axis}}" for axis in range({DIMENSION})]
kinds = samplers.SAOSampler, samplers.GWOSampler, samplers.GASampler, samplers.PSOSampler
for seed in range({FIRST_SEED}, {FIRST_SEED} + int(sys.argv[1])):
    for number in range(1, 25):
        f = ioh.get_problem(number, seed + 1, {DIMENSION})
        ours = [kind(seed=seed, n_trials={TRIALS}) for kind in kinds]
        for sampler in *ours, optuna.samplers.RandomSampler(seed):
            study = optuna.create_study(sampler=sampler)
            study.optimize(lambda t: f([t.suggest_float(x, -5, 5) for x in names]), {TRIALS})
"""


def cpu_seconds(arguments: Sequence[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="10")
    parser.add_argument("--workers", default="1")
    parser.add_argument("--out", help="a new folder, to keep the comparison")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        command = f"-m optsvc compare --problems bbob --dimension {DIMENSION} --trials {TRIALS}"
        command += f" --samplers {SAMPLERS} --seed {FIRST_SEED} --seeds {arguments.seeds}"
        options = "--workers", arguments.workers, "--out", arguments.out or folder
        ours = cpu_seconds([*command.split(), *options])
    plain = cpu_seconds(["-c", PLAIN_LOOP, arguments.seeds])
    print(f"compare {ours:.0f} CPU s, plain loop {plain:.0f} CPU s: {ours / plain:.2f} times")


if __name__ == "__main__":
    main()
