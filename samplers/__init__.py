"""Population samplers for Optuna that keep their state on the trials, for any number of workers."""

from samplers.ga import GASampler
from samplers.guided import GuidedSAOSampler
from samplers.gwo import GWOSampler
from samplers.pso import PSOSampler
from samplers.sao import SAOSampler

__all__ = ["GASampler", "GWOSampler", "GuidedSAOSampler", "PSOSampler", "SAOSampler"]
