from optuna.samplers import TPESampler


def eager(seed, startup):
    return TPESampler(seed=seed, n_startup_trials=startup)
