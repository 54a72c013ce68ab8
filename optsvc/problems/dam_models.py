"""What a study file says of a dam: its task, its models, and the ranges that apply to each."""

from collections.abc import Iterator, Mapping
from typing import Any

from objectives.errors import InputError
from objectives.models import ModelRegistry, Variant
from objectives.models.registry import AUTO
from objectives.task import Task
from optsvc.config.study_file import StudyFile
from samplers.portfolio import FAMILY


def task_of(file: StudyFile) -> Task:
    if file.record is None or file.task is None:
        raise InputError(
            "evaluate scores dam models, and this study has an objective in place of [data]. "
            "'optsvc compare' works on it."
        )
    return Task(file.record, file.task)


def models_used(
    model: str, ranges: Mapping[str, Any], variants: Mapping[str, Variant]
) -> list[str]:
    """The model, what it varies, and likewise its families."""
    names = [model, *_families(ranges)]
    for name in names:  # the list grows on the way
        if variant := variants.get(name):
            names += [n for n in (variant.use, *_families(variant.options)) if n not in names]
    return names


def model_class(file: StudyFile, model: str) -> Any:
    file.require_known("model", model)
    use = ModelRegistry(file.models).variant(model).use
    return ModelRegistry({use: file.plugins[use].load()} if use in file.plugins else {})[use]


def ranges_for(file: StudyFile, model: str) -> dict[str, Any]:
    """Another model than the file's takes the ranges of those parameters that it has."""
    ranges, registry = file.search.ranges, ModelRegistry(file.models)
    is_blend, is_for_blend = (
        registry.variant(name).use == AUTO for name in (model, file.written.get("model", AUTO))
    )
    if not ranges or (is_blend and is_for_blend):
        return ranges
    if is_for_blend and ranges.keys() <= {FAMILY, *registry.names, *file.plugins}:
        own = ranges.get(model, {})
        return own if isinstance(own, dict) else ranges
    if file.written.get("model", model) == model:
        return ranges
    known = model_class(file, model).defaults
    if unused := [name for name in ranges if name not in known]:
        file.notes.append(
            f"{model} has no {', '.join(unused)}, so [search.ranges] applies without."
        )
    return {name: ranges[name] for name in ranges if name in known}


def _families(ranges: Mapping[str, Any]) -> Iterator[str]:
    given = ranges.get(FAMILY, [])
    return map(str, given if isinstance(given, list) else [given])
