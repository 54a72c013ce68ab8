"""A random forest, grown by scikit-learn and kept as arrays of nodes."""

from typing import ClassVar

import numpy as np
from optuna.distributions import FloatDistribution, IntDistribution
from sklearn.ensemble import RandomForestRegressor

from objectives.limits import POSITIVE, Limit
from objectives.model import State
from objectives.models.tabular.per_point import Tabular, thread_limit


class RandomForest(Tabular):
    defaults: ClassVar = {
        "trees": 100,
        "depth": 12,
        "leaf_size": 2,
        "feature_share": 0.5,
    }
    limits: ClassVar = {
        "trees": POSITIVE,
        "depth": POSITIVE,
        "leaf_size": POSITIVE,
        "feature_share": Limit(above=0, at_most=1),
    }
    spaces: ClassVar = {
        "default": {
            "trees": IntDistribution(50, 200, log=True),
            "depth": IntDistribution(4, 16),
            "leaf_size": IntDistribution(1, 16, log=True),
            "feature_share": FloatDistribution(0.2, 1),
        }
    }

    def learn_point(self, features: np.ndarray, target: np.ndarray) -> State:
        forest = RandomForestRegressor(
            self.params["trees"],
            max_depth=self.params["depth"],
            min_samples_leaf=self.params["leaf_size"],
            max_features=self.params["feature_share"],
            random_state=self.setup.seed,
            n_jobs=thread_limit(),
        )
        trees = [member.tree_ for member in forest.fit(features, target).estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        # A leaf leads to itself, so that all rows can take the same number of steps.
        nodes = np.arange(len(children))[:, None]
        children = np.where(children < 0, nodes, children + roots.repeat(sizes)[:, None])
        return {
            "roots": roots,
            "children": children.astype(np.int32),
            "feature": np.hstack([tree.feature for tree in trees]).clip(0).astype(np.int16),
            "threshold": np.hstack([tree.threshold for tree in trees]),
            "value": np.hstack([tree.value[:, 0, 0] for tree in trees]),
        }

    def respond_point(self, learnt: State, features: np.ndarray) -> np.ndarray:
        features = features.astype(np.float32)  # The thresholds lie between float32 values.
        nodes = np.tile(learnt["roots"], (len(features), 1))
        for _ in range(self.params["depth"]):
            values = np.take_along_axis(features, learnt["feature"][nodes], axis=1)
            nodes = learnt["children"][nodes, (values > learnt["threshold"][nodes]).astype(int)]
        return learnt["value"][nodes].mean(axis=1)
