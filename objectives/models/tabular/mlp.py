"""A multilayer perceptron. The table is small, so L-BFGS takes all of it at each step."""

import warnings
from typing import ClassVar

import numpy as np
from optuna.distributions import FloatDistribution, IntDistribution
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from objectives.limits import NOT_NEGATIVE, POSITIVE
from objectives.model import State
from objectives.models.tabular.per_point import Tabular


class MLP(Tabular):
    defaults: ClassVar = {
        "units": 24,
        "layers": 2,
        "weight_decay": 1.0,
        "epochs": 200,
    }
    limits: ClassVar = {
        "units": POSITIVE,
        "layers": POSITIVE,
        "weight_decay": NOT_NEGATIVE,
        "epochs": POSITIVE,
    }
    spaces: ClassVar = {
        "default": {
            "units": IntDistribution(8, 64, log=True),
            "layers": IntDistribution(1, 3),
            "weight_decay": FloatDistribution(0.01, 30, log=True),
        }
    }

    def learn_point(self, features: np.ndarray, target: np.ndarray) -> State:
        network = MLPRegressor(
            hidden_layer_sizes=[self.params["units"]] * self.params["layers"],
            activation="tanh",
            solver="lbfgs",
            alpha=self.params["weight_decay"],
            max_iter=self.params["epochs"],
            random_state=self.setup.seed,
        )
        # Stopping after `epochs` steps is intended.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(features, target)
        layers = zip(network.coefs_, network.intercepts_, strict=True)
        return {f"layer{index}": np.vstack(layer) for index, layer in enumerate(layers)}

    def respond_point(self, learnt: State, features: np.ndarray) -> np.ndarray:
        for index in range(self.params["layers"] + 1):
            layer = learnt[f"layer{index}"]  # The last row is the bias.
            summed = features @ layer[:-1] + layer[-1]
            features = np.tanh(summed)
        return summed[:, 0]
