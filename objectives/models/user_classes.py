"""Taking what a user names as a model, or saying in one line what to write instead."""

import inspect
import json
import sys
from typing import Any

from optuna.distributions import BaseDistribution

from objectives.errors import InputError
from objectives.limits import Limit
from objectives.model import Model

_SPACES_EXAMPLE = 'spaces = {"default": {"depth": IntDistribution(2, 6)}}'


def as_model_class(name: str, given: Any) -> type[Model]:
    """From a model class, a scikit-learn regressor or its class, or a torch module's class."""
    kind = given if isinstance(given, type) else type(given)
    torch = sys.modules.get("torch")  # Whoever wrote a module has imported it.
    if issubclass(kind, Model):
        if given is not kind:
            raise InputError(f"'{name}' is an instance of a model. Give its class.")
        model: type[Model] = given
    elif torch and issubclass(kind, torch.nn.Module):
        from objectives.models.neural.torch_model import wrap_module

        model = wrap_module(name, given)
    elif hasattr(given, "fit"):
        model = _from_estimator(name, given)
    else:
        what = "class" if given is kind else kind.__name__
        raise InputError(
            f"'{name}' is a {what}, and not a model. Name a scikit-learn "
            "regressor, or a subclass of SklearnModel, TorchModel or Model from objectives.models."
        )
    check_declaration(name, model)
    return model


def check_declaration(name: str, model: type[Model]) -> None:
    """Refuse the mistakes in a class that show without a fit."""
    if problem := _abstract(model) or _bad_spaces(model) or _bad_parameters(model):
        raise InputError(f"the model '{name}' {problem}")


def _from_estimator(name: str, given: Any) -> type[Model]:
    from objectives.models.tabular.sklearn_model import is_regressor, wrap_estimator

    try:
        estimator = given() if isinstance(given, type) else given
    except TypeError:
        raise InputError(
            f"'{name}' cannot be built without arguments. Name an instance, as in "
            f"model = {given.__name__}(...), or subclass objectives.models.SklearnModel."
        ) from None
    if not is_regressor(estimator):
        raise InputError(f"'{name}' is not a regressor, and a dam's readings are numbers.")
    return wrap_estimator(name, estimator)


def _abstract(model: type[Model]) -> str | None:
    if not inspect.isabstract(model):
        return None
    return f"must define {', '.join(f'{each}()' for each in sorted(model.__abstractmethods__))}."


def _bad_spaces(model: type[Model]) -> str | None:
    spaces = model.spaces
    is_nested = isinstance(spaces, dict) and all(isinstance(own, dict) for own in spaces.values())
    if hasattr(model, "space") or not is_nested or "default" not in spaces:
        return f"must state its ranges in this form: {_SPACES_EXAMPLE}."
    for space in spaces.values():
        for parameter, distribution in space.items():
            if not isinstance(distribution, BaseDistribution):
                return f"must give '{parameter}' an Optuna distribution, as in {_SPACES_EXAMPLE}."
            if parameter not in model.defaults:
                return f"searches '{parameter}', which has no untuned value. Add it to `defaults`."
            choices = getattr(distribution, "choices", ())
            if not all(isinstance(choice, int | float | str | None) for choice in choices):
                return (
                    f"has choices for '{parameter}' that a study cannot store. Use numbers or text."
                )
    return None


def _bad_parameters(model: type[Model]) -> str | None:
    for parameter, value in model.defaults.items():
        # A dot sets a family's name apart in `auto`, and the others are keys of a variant's table.
        if "." in parameter or parameter in ("space", "use"):
            return f"cannot call a parameter '{parameter}'. Rename it."
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):
            return f"has a default for '{parameter}' that JSON cannot hold. Use a number or text."
    for parameter in model.first_guess.keys() - model.defaults.keys():
        return f"has a first guess for '{parameter}', which is not in `defaults`."
    for parameter, limit in model.limits.items():
        if not isinstance(limit, Limit):
            return f"must give '{parameter}' a limit such as Limit(above=0, at_most=1)."
    if type(model.revision) is not int:
        return "must have a whole number as its `revision`."
    return None
