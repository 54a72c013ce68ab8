"""The model registry. A model's module, and torch with it, is imported only when it is used."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from objectives.errors import unknown

if TYPE_CHECKING:
    from objectives.model import Model

MODELS = {
    "auto": "blend:Blend",
    "persistence": "statistical.persistence:Persistence",
    "hst": "statistical.regression:HST",
    "hstt": "statistical.regression:HSTT",
    "htt": "statistical.regression:HTT",
    "kalman": "statistical.kalman:Kalman",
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
}


def model_class(name: str) -> type[Model]:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return resolve_name(f"{__name__}.{MODELS[name]}")
