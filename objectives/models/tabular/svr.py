"""Support vector regression with a Gaussian kernel."""

from typing import ClassVar

import numpy as np
from optuna.distributions import FloatDistribution
from scipy.spatial.distance import cdist
from sklearn import svm

from objectives.limits import NOT_NEGATIVE, POSITIVE
from objectives.model import State
from objectives.models.tabular.per_point import Tabular


class SVR(Tabular):
    defaults: ClassVar = {"c": 3.0, "gamma": 0.03, "epsilon": 0.05}
    limits: ClassVar = {"c": POSITIVE, "gamma": POSITIVE, "epsilon": NOT_NEGATIVE}
    spaces: ClassVar = {
        "default": {
            "c": FloatDistribution(0.1, 100, log=True),
            "gamma": FloatDistribution(1e-3, 0.5, log=True),
            "epsilon": FloatDistribution(0.02, 0.5, log=True),
        }
    }

    def learn_point(self, features: np.ndarray, target: np.ndarray) -> State:
        params = self.params
        machine = svm.SVR(C=params["c"], gamma=params["gamma"], epsilon=params["epsilon"])
        machine.fit(features, target)
        return {
            "vectors": machine.support_vectors_,
            "weights": machine.dual_coef_[0],
            "intercept": machine.intercept_,
        }

    def respond_point(self, learnt: State, features: np.ndarray) -> np.ndarray:
        kernel = np.exp(-self.params["gamma"] * cdist(features, learnt["vectors"], "sqeuclidean"))
        return kernel @ learnt["weights"] + learnt["intercept"]
