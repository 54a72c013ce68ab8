"""Population samplers for Optuna that keep their state on the trials, for any number of workers.

To write another, subclass `PopulationSampler`, and try it with `samplers.testing.check_sampler`.
"""

from samplers.adapter import OptionallyDualSampler, PopulationSampler
from samplers.ga import GASampler
from samplers.guided import GuidedSAOSampler
from samplers.gwo import GWOSampler
from samplers.population import Move, Population, Turn
from samplers.pruner import CurvePruner
from samplers.pso import PSOSampler
from samplers.sao import SAOSampler

__all__ = [
    "CurvePruner",
    "GASampler",
    "GWOSampler",
    "GuidedSAOSampler",
    "Move",
    "OptionallyDualSampler",
    "PSOSampler",
    "Population",
    "PopulationSampler",
    "SAOSampler",
    "Turn",
]
