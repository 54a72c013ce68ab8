"""A scikit-learn regressor as a dam model.

optsvc tune study.toml --model gradient_boosting.py:GradientBoosting
"""

from optuna.distributions import FloatDistribution, IntDistribution
from sklearn.ensemble import HistGradientBoostingRegressor

from objectives.models import SklearnModel


class GradientBoosting(SklearnModel):
    defaults = {"trees": 60, "depth": 3, "learning_rate": 0.15}
    spaces = {
        "default": {
            "trees": IntDistribution(30, 150, log=True),
            "depth": IntDistribution(2, 5),
            "learning_rate": FloatDistribution(0.03, 0.3, log=True),
        }
    }

    def estimator(self) -> HistGradientBoostingRegressor:
        return HistGradientBoostingRegressor(
            max_iter=self.params["trees"],
            max_depth=self.params["depth"],
            learning_rate=self.params["learning_rate"],
        )
