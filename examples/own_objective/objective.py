"""Any Optuna objective will do. This one tunes a classifier of scikit-learn's digits."""

import optuna
from sklearn.datasets import load_digits
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

IMAGES, LABELS = load_digits(return_X_y=True)
TRAIN_X, VALID_X, TRAIN_Y, VALID_Y = train_test_split(IMAGES / 16, LABELS, random_state=0)


def error_rate(trial: optuna.Trial) -> float:
    classifier = SGDClassifier(
        loss=trial.suggest_categorical("loss", ["hinge", "log_loss"]),
        alpha=trial.suggest_float("alpha", 1e-6, 1e-1, log=True),
        penalty="elasticnet",
        l1_ratio=trial.suggest_float("l1_ratio", 0, 1),
        random_state=0,
    )
    for epoch in range(10):
        classifier.partial_fit(TRAIN_X, TRAIN_Y, classes=range(10))
        error = 1 - classifier.score(VALID_X, VALID_Y)
        trial.report(error, epoch)  # the dashboard's learning curve, and what the pruner judges
        if trial.should_prune():
            raise optuna.TrialPruned
    return error


def accuracy_and_size(trial: optuna.Trial) -> tuple[float, int]:
    """Two objectives, for trade_off.toml. Fewer support vectors predict faster."""
    classifier = SVC(
        C=trial.suggest_float("C", 0.1, 1000, log=True),
        gamma=trial.suggest_float("gamma", 1e-3, 1, log=True),
    ).fit(TRAIN_X, TRAIN_Y)
    return classifier.score(VALID_X, VALID_Y), len(classifier.support_)
