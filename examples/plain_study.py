"""A population sampler in an ordinary Optuna study, with nothing else of optsvc."""

import math

import optuna

from samplers import GuidedSAOSampler


def objective(trial: optuna.Trial) -> float:
    """A made-up validation loss, least at rate 0.003, 4 layers and SGD with momentum 0.9."""
    rate = trial.suggest_float("rate", 1e-5, 1e-1, log=True)
    layers = trial.suggest_int("layers", 1, 8)
    loss = math.log10(rate / 0.003) ** 2 + (layers - 4) ** 2 / 10
    if trial.suggest_categorical("optimizer", ["adam", "rmsprop", "sgd"]) == "sgd":
        return loss + (trial.suggest_float("momentum", 0, 1) - 0.9) ** 2
    return loss + 0.3


if __name__ == "__main__":
    study = optuna.create_study(sampler=GuidedSAOSampler(n_trials=50, seed=0))
    study.optimize(objective, n_trials=50)
    print(f"Best loss {study.best_value:.4f} at {study.best_params}")
