"""Finding a model by its name. Its module, and torch with it, is imported only when it is used.

A name is never a path to import: it is built in, installed, or supplied by the caller.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeAlias

from objectives.errors import InputError, unknown

if TYPE_CHECKING:
    from objectives.model import Model, Params, Setup

AUTO = "auto"
MODELS = {
    AUTO: "blend:Blend",
    "persistence": "statistical.persistence:Persistence",
    "hst": "statistical.regression:HST",
    "hstt": "statistical.regression:HSTT",
    "htt": "statistical.regression:HTT",
    "kalman": "statistical.kalman:Kalman",
    "dlm": "statistical.dlm:DynamicLinearModel",
    "rf": "tabular.forest:RandomForest",
    "svr": "tabular.svr:SVR",
    "mlp": "tabular.mlp:MLP",
    "catboost": "tabular.boosting:CatBoost",
    "gru": "neural.recurrent:GRU",
    "lstm": "neural.recurrent:LSTM",
    "sagru": "neural.recurrent:SAGRU",
    "vmd-sagru": "neural.vmd_sagru:VMDSAGRU",
    "transformer": "neural.transformers:Transformer",
    "informer": "neural.transformers:Informer",
    "reformer": "neural.transformers:Reformer",
    "stformer": "neural.stformer:STformer",
    "kalman-transformer": "neural.transformers:KalmanTransformer",
    "kalman-informer": "neural.transformers:KalmanInformer",
    "kalman-reformer": "neural.transformers:KalmanReformer",
    "kalman-stformer": "neural.stformer:KalmanSTformer",
}
ENTRY_POINT_GROUP = "optsvc.models"

Supplied: TypeAlias = "ModelRegistry | Mapping[str, Any] | Iterable[type] | type | None"
"""Users' models: classes, known by their own names, or a mapping from names to classes and
variants."""


@dataclass(frozen=True)
class Variant:
    """A model with options of its own, as in a study file's `[models.NAME]`.

    Args:
        use: The name of the model that it varies.
        options: What `[search.ranges]` could hold for that model, and optionally `space`.
            They win over the search's own.
    """

    use: str
    options: Mapping[str, Any] = field(default_factory=dict)

    def laid_over(self, space: str, ranges: Mapping[str, Any] | None) -> tuple[str, dict[str, Any]]:
        """A search's space and ranges, once these options have taken their place."""
        options = {**(ranges or {}), **self.options}
        return str(options.pop("space", space)), options


class ModelRegistry:
    """The built-in and installed models, and those that the caller supplies.

    Args:
        supplied: Classes and variants by name.
    """

    def __init__(self, supplied: Mapping[str, Any] | None = None) -> None:
        self.supplied = dict(supplied or {})
        for name in self.supplied.keys() & MODELS.keys():
            raise InputError(f"'{name}' is a built-in model. Give yours another name.")

    @classmethod
    def of(cls, models: Supplied) -> ModelRegistry:
        if isinstance(models, ModelRegistry):
            return models
        if models is None or isinstance(models, Mapping):
            return cls(models)
        several = models if isinstance(models, list | tuple | set) else [models]
        registry = cls()
        for model in several:
            _, registry = registry.including(model)
        return registry

    def including(self, model: Any) -> tuple[str, ModelRegistry]:
        """The name of a model given by name or as a class, and a registry that knows it."""
        if isinstance(model, str):
            return model, self
        name = getattr(model, "__name__", type(model).__name__)
        if self.supplied.get(name, model) is not model:
            raise InputError(
                f"two models are called {name}. Give each a name of its own, as in "
                "models={'first': ..., 'second': ...}."
            )
        return name, ModelRegistry(self.supplied | {name: model})

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*MODELS, *self.supplied, *_installed()]))

    def knows(self, name: str) -> bool:
        return name in MODELS or bool(self._supplied_as(name)) or name in _installed()

    def variant(self, name: str) -> Variant:
        """What a name stands for. Any other model is a variant of itself, without options."""
        options: dict[str, Any] = {}
        chain = [name]
        while isinstance(found := self.supplied.get(chain[-1]), Variant):
            if found.use in chain:
                raise InputError(f"the model '{name}' uses itself. Name another in `use`.")
            options = {**found.options, **options}
            chain.append(found.use)
        return Variant(chain[-1], options)

    def __getitem__(self, name: str) -> type[Model]:
        """The class behind a name. A variant gives the class that it varies."""
        name = self.variant(name).use
        if name in MODELS:
            return resolve_name(f"{__package__}.{MODELS[name]}")
        from objectives.models.user_classes import as_model_class

        return as_model_class(name, self._plugin(name))

    def build(self, name: str, params: Params, setup: Setup) -> Model:
        """An unfitted model. `params` are laid over the values that a variant fixes."""
        kind: Any = self[name]
        variant = self.variant(name)
        if variant.use == AUTO:
            return kind(params, setup, self)
        fixed = {
            key: value
            for key, value in variant.options.items()
            if key in kind.defaults and not isinstance(value, Mapping | list | tuple)
        }
        return kind(fixed | params, setup)

    def _plugin(self, name: str) -> Any:
        if name not in self.supplied and name in _installed():
            try:
                return _installed()[name].load()
            except Exception as error:
                raise InputError(f"the installed model '{name}' fails: {error!r}") from error
        if not (supplied := self._supplied_as(name)):
            raise unknown("model", name, self.names)
        return self.supplied[supplied]

    def _supplied_as(self, name: str) -> str | None:
        """A file may have moved since its name was stored, or its class be given in Python."""
        classes = (key for key, model in self.supplied.items() if not isinstance(model, Variant))
        alike = (key for key in classes if _class_name(key) == _class_name(name))
        return name if name in self.supplied else next(alike, None)


def model_class(name: str, models: Supplied = None) -> type[Model]:
    """The class of a built-in or installed model, or of one in `models`."""
    return ModelRegistry.of(models)[name]


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}


def _class_name(name: str) -> str:
    return name.rpartition(":")[2]
