"""Any regressor with scikit-learn's `fit` and `predict` as a dam model."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone, is_classifier

from objectives.errors import InputError
from objectives.model import State
from objectives.models.tabular.per_point import Tabular
from objectives.record import Record

ROUNDING = 1e-6
"""In standard deviations of the readings. Threads may sum in another order."""


class SklearnModel(Tabular):
    """One regressor a point, on the day's loads and their lags.

    A fitted regressor can only be stored as a pickle. So the state is its training table, and
    restoring fits it again with the same seed.
    """

    @abstractmethod
    def estimator(self) -> Any:
        """An unfitted regressor or pipeline, built from `self.params`.

        Each `random_state` that is None gets the study's seed.
        """

    def learn(self, record: Record) -> State:
        self.regressors: list[Any] = []
        rows = record.read_rows
        features, read = self.factors.summary(record)[rows], ~np.isnan(record.readings[rows])
        return super().learn(record) | {"features": features, "read": read}

    def learn_point(self, features: np.ndarray, target: np.ndarray) -> State:
        self.regressors.append(self._fitted(features, target))
        repeatable = self.setup.cache.remembering(_repeatable_classes, 1)()
        if type(self).__qualname__ not in repeatable:
            self._require_repeatable(features, target)
            repeatable.add(type(self).__qualname__)
        return {"point": np.array(len(self.regressors) - 1), "target": target}

    def respond_point(self, learnt: State, features: np.ndarray) -> np.ndarray:
        return np.ravel(self.regressors[learnt["point"].item()].predict(features.copy()))

    def restore(self, state: State) -> None:
        super().restore(state)
        self.regressors = [
            self._fitted(self.learnt["features"][read], self.learnt[f"{point}/target"])
            for point, read in enumerate(self.learnt["read"].T)
        ]

    def _fitted(self, features: np.ndarray, target: np.ndarray) -> Any:
        regressor = self.estimator()
        if isinstance(regressor, type) or not is_regressor(regressor):
            raise InputError(
                f"{type(self).__name__}.estimator gave {regressor!r:.60}, and must return a "
                "regressor, such as Ridge(alpha=self.params['alpha'])."
            )
        regressor = clone(regressor, safe=False)
        if hasattr(regressor, "get_params"):
            settings = regressor.get_params()
            unseeded = [key for key in settings if _is_seed(key) and settings[key] is None]
            regressor.set_params(**dict.fromkeys(unseeded, self.setup.seed))
        with _numpy_seeded(self.setup.seed):
            regressor.fit(features.copy(), target.copy())
        return regressor

    def _require_repeatable(self, features: np.ndarray, target: np.ndarray) -> None:
        """In a study's first fit, so that nobody learns it from a model that will not reopen."""
        # Between the readings, since some regressors always reproduce the readings themselves.
        between = (features[1:] + features[:-1]) / 2
        first, second = self.regressors[-1], self._fitted(features, target)
        if np.abs(first.predict(between.copy()) - second.predict(between)).max() > ROUNDING:
            raise InputError(
                f"two fits of {type(self).__name__} with one seed differ, so it could not be "
                "saved. Seed all that is random in it with self.setup.seed."
            )


def is_regressor(given: Any) -> bool:
    has_methods = hasattr(given, "fit") and hasattr(given, "predict")
    return has_methods and not (hasattr(given, "__sklearn_tags__") and is_classifier(given))


def wrap_estimator(name: str, prototype: Any) -> type[SklearnModel]:
    """A model whose parameters are the regressor's own plain settings, none of them searched."""
    settings = prototype.get_params() if hasattr(prototype, "get_params") else {}
    plain = {
        key: value for key, value in settings.items() if _is_plain(value) and not _is_seed(key)
    }

    class Wrapped(SklearnModel):
        defaults: ClassVar = plain

        def estimator(self) -> Any:
            changed = {key: self.params[key] for key in plain if self.params[key] != plain[key]}
            return clone(prototype).set_params(**changed) if changed else prototype

    Wrapped.__name__ = Wrapped.__qualname__ = name
    return Wrapped


def _repeatable_classes() -> set[str]:
    return set()


def _is_seed(setting: str) -> bool:
    return setting.rpartition("__")[2] == "random_state"


def _is_plain(value: Any) -> bool:
    """Whether JSON can hold it."""
    return math.isfinite(value) if type(value) is float else isinstance(value, int | str | None)


@contextmanager
def _numpy_seeded(seed: int) -> Iterator[None]:
    """For what has no `random_state`, such as a shuffled split inside the regressor."""
    before = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(before)
