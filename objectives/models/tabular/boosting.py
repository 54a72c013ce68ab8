"""Gradient-boosted trees, kept in CatBoost's own binary format."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

import numpy as np
from catboost import CatBoostRegressor
from optuna.distributions import FloatDistribution, IntDistribution

from objectives.limits import NOT_NEGATIVE, POSITIVE
from objectives.model import State
from objectives.models.tabular.per_point import Tabular, thread_limit

SPLITS_PER_FEATURE = 64


class CatBoost(Tabular):
    defaults: ClassVar = {
        "trees": 400,
        "depth": 4,
        "learning_rate": 0.06,
        "l2_leaf_reg": 3.0,
    }
    limits: ClassVar = {
        "trees": POSITIVE,
        "depth": POSITIVE,
        "learning_rate": POSITIVE,
        "l2_leaf_reg": NOT_NEGATIVE,
    }
    spaces: ClassVar = {
        "default": {
            "trees": IntDistribution(100, 800, log=True),
            "depth": IntDistribution(2, 6),
            "learning_rate": FloatDistribution(0.02, 0.3, log=True),
            "l2_leaf_reg": FloatDistribution(0.3, 30, log=True),
        }
    }

    def learn_point(self, features: np.ndarray, target: np.ndarray) -> State:
        booster = CatBoostRegressor(
            iterations=self.params["trees"],
            depth=self.params["depth"],
            learning_rate=self.params["learning_rate"],
            l2_leaf_reg=self.params["l2_leaf_reg"],
            border_count=SPLITS_PER_FEATURE,
            random_seed=self.setup.seed,
            thread_count=thread_limit(),
            allow_const_label=True,
            allow_writing_files=False,
            logging_level="Silent",
        )
        with TemporaryDirectory() as folder:  # CatBoost writes its format only to files
            path = Path(folder, "booster")
            booster.fit(features, target).save_model(str(path))
            return {"booster": np.fromfile(path, np.uint8)}

    def respond_point(self, learnt: State, features: np.ndarray) -> np.ndarray:
        booster = CatBoostRegressor().load_model(blob=learnt["booster"].tobytes())
        return booster.predict(features, thread_count=thread_limit())
