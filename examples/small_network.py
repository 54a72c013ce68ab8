"""A torch module as a dam model.

optsvc tune study.toml --model small_network.py:SmallNetwork
"""

from optuna.distributions import FloatDistribution, IntDistribution
from torch import nn

from objectives.models import TorchModel


class SmallNetwork(TorchModel):
    defaults = {"units": 32, "window": 3, "learning_rate": 0.02}
    spaces = {
        "default": {
            "units": IntDistribution(8, 64, log=True),
            "window": IntDistribution(1, 7),
            "learning_rate": FloatDistribution(0.005, 0.05, log=True),
        }
    }

    def module(self, inputs: int, outputs: int) -> nn.Module:
        days, units = self.params["window"], self.params["units"]
        return nn.Sequential(
            nn.Flatten(), nn.Linear(days * inputs, units), nn.Tanh(), nn.Linear(units, outputs)
        )
