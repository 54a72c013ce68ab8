import math


def score_and_size(trial):
    width = trial.suggest_int("width", 1, 64, log=True)
    rate = trial.suggest_float("rate", 0, 1) if width > 2 else 0.5
    trial.set_constraint("fits", 1 if trial.number == 1 else -1)
    if trial.number == 2:
        raise ValueError("diverged")
    return 1 - 1 / width - (rate - 0.5) ** 2, math.inf if trial.number == 3 else width
