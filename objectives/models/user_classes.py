"""Taking what a user names as a model."""

from typing import Any

from objectives.errors import InputError
from objectives.model import Model


def as_model_class(name: str, given: Any) -> type[Model]:
    if not (isinstance(given, type) and issubclass(given, Model)):
        raise InputError(f"'{name}' is not a model class.")
    return given
