"""From a `Forecaster` to the description and arrays of its folder, and back."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from objectives.errors import InputError
from objectives.forecasting import model_folder, plugin_sample
from objectives.forecasting.assembly import OWN_MODEL, Assembly
from objectives.forecasting.bands import Bands
from objectives.forecasting.load_envelope import LoadEnvelope
from objectives.model import Model, Setup, State, nest, unnest
from objectives.models import MODELS, ModelRegistry, Supplied, Variant, model_class
from objectives.reading import DataSettings
from objectives.record import Record

if TYPE_CHECKING:
    from objectives.forecasting.forecaster import Forecaster

_AS_THEY_ARE = (
    *("fitted_rows", "faults", "only_declared"),
    *("own_periods", "own_fitted_rows", "left_out", "silent_since"),
)


def save(fitted: Forecaster, folder: Path, data: DataSettings | None) -> None:
    model, registry = fitted.model, fitted.models
    used = {name: registry.variant(name).use for name in (fitted.name, *model.member_names)}
    description = model_folder.Description(
        model=fitted.name,
        params=model.params,
        setup=model_folder.StoredSetup.model_validate(model.setup),
        data=data,
        variants={name: use for name, use in used.items() if use != name},
        plugins=tuple(sorted(set(used.values()) - set(MODELS))),
        searched_points=fitted.searched_points if fitted.whole else None,
        **{name: getattr(fitted, name) for name in _AS_THEY_ARE},
    )
    arrays = nest("model", fitted.searched_model.state())
    for point in fitted.own_periods:
        place = fitted.whole_record.roles.points.index(point)
        arrays |= nest(f"own/{place}", cast(Assembly, model).own[point].state())
    parts = {"bands": fitted.bands, "load_bands": fitted.load_bands, "precedent": fitted.envelope}
    for name, part in parts.items():
        arrays |= nest(name, vars(part) if part else {})
    if description.plugins:
        fresh = registry.build(fitted.name, model.params, model.setup)
        searched = fitted.searched_model, fresh, fitted.record.only(fitted.searched_points)
        arrays["sample"] = plugin_sample.take_sample(fitted.name, *searched)
    model_folder.write(folder, description, arrays, fitted.whole_record)


def load(folder: Path, models: Supplied) -> dict[str, Any]:
    """The fields of the `Forecaster`."""
    description, arrays, record = model_folder.read(folder)
    registry = _registry_for(folder, description, models)
    setup = Setup(**dict(description.setup))
    model = registry.build(description.model, description.params, setup)
    state, searched = unnest("model", arrays), description.searched_points
    if description.plugins:
        saved = model_folder.saved_record(folder).only(searched or record.roles.points)
        plugin_sample.restore_as_sampled(description.model, model, state, saved, arrays["sample"])
    else:
        model.restore(state)
    if searched:
        model = Assembly(model, searched, dict(_own_models(description, setup, arrays, record)))
    load_bands = unnest("load_bands", arrays)
    return {name: getattr(description, name) for name in _AS_THEY_ARE} | {
        "name": description.model,
        "model": model,
        "record": record.only([p for p in record.roles.points if p not in description.left_out]),
        "whole": record if searched else None,
        "bands": Bands(**unnest("bands", arrays)),
        "load_bands": Bands(**load_bands) if load_bands else None,
        "envelope": LoadEnvelope(**unnest("precedent", arrays)),
        "data": description.data,
        "models": registry,
    }


def _own_models(
    description: model_folder.Description, setup: Setup, arrays: State, whole: Record
) -> Iterator[tuple[str, Model]]:
    for point, period in description.own_periods.items():
        model = model_class(OWN_MODEL)(period.params, setup)
        model.restore(unnest(f"own/{whole.roles.points.index(point)}", arrays))
        yield point, model


def _registry_for(
    folder: Path, description: model_folder.Description, models: Supplied
) -> ModelRegistry:
    """The folder's own variants win: a study file may since have given their names to others."""
    variants = {name: Variant(use) for name, use in description.variants.items()}
    registry = ModelRegistry(ModelRegistry.of(models).supplied | variants)
    missing = {
        name: name.rpartition(":")[2] for name in description.plugins if not registry.knows(name)
    }
    if missing:
        files = (name if name != own else f"FILE.py:{own}" for name, own in missing.items())
        in_python = ", ".join(f"'{own}': {own}" for own in missing.values())
        raise InputError(
            f"{folder} needs {', '.join(map(repr, missing))}, and a model folder never loads code "
            f"by itself. Install what is missing, or add --plugin {' --plugin '.join(files)}. "
            f"In Python: Forecaster.load(folder, models={{{in_python}}})."
        )
    return registry
