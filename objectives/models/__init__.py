"""The models: the registry, and the base classes for one's own.

A base class is imported when it is first asked for, since some need torch or scikit-learn.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from objectives.models.registry import MODELS, ModelRegistry, Supplied, Variant, model_class

if TYPE_CHECKING:
    from objectives.limits import Limit
    from objectives.model import Model
    from objectives.models.neural.network import Network
    from objectives.models.neural.torch_model import TorchModel
    from objectives.models.residual import Residual
    from objectives.models.tabular.per_point import Tabular
    from objectives.models.tabular.sklearn_model import SklearnModel

_LAZY = {
    "Limit": "objectives.limits",
    "Model": "objectives.model",
    "Network": "objectives.models.neural.network",
    "Residual": "objectives.models.residual",
    "SklearnModel": "objectives.models.tabular.sklearn_model",
    "Tabular": "objectives.models.tabular.per_point",
    "TorchModel": "objectives.models.neural.torch_model",
}

__all__ = [
    "MODELS",
    "Limit",
    "Model",
    "ModelRegistry",
    "Network",
    "Residual",
    "SklearnModel",
    "Supplied",
    "Tabular",
    "TorchModel",
    "Variant",
    "model_class",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{_LAZY[name]}:{name}")
