"""The model registry. A model's module, and torch with it, is imported only when it is used."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from objectives.errors import unknown

if TYPE_CHECKING:
    from objectives.models.base import Model

MODELS = {
    "auto": "blend:Blend",
    "persistence": "persistence:Persistence",
    "hst": "regression:HST",
    "hstt": "regression:HSTT",
    "htt": "regression:HTT",
    "kalman": "kalman:Kalman",
    "rf": "forest:RandomForest",
    "svr": "svr:SVR",
    "mlp": "mlp:MLP",
    "catboost": "boosting:CatBoost",
    "gru": "recurrent:GRU",
    "lstm": "recurrent:LSTM",
    "sagru": "recurrent:SAGRU",
    "vmd-sagru": "vmd_sagru:VMDSAGRU",
    "transformer": "transformers:Transformer",
    "informer": "transformers:Informer",
    "reformer": "transformers:Reformer",
    "stformer": "stformer:STformer",
}


def model_class(name: str) -> type[Model]:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return resolve_name(f"{__name__}.{MODELS[name]}")
