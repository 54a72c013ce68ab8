"""The state of a training as a safetensors file, and back. Nothing is pickled.

Each array keeps its place in the nest of lists and dicts by a layout in JSON.
"""

import json
import math
import random
import sys
from collections import Counter
from collections.abc import Container, Mapping
from typing import Any

import numpy as np
import safetensors.numpy

from objectives.device import device_names, usable_device
from objectives.errors import InputError

Place = tuple[Any, ...]
"""The keys and indices that lead to something within a part."""

LAYOUT = "layout"
_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}


def pack(value: Any, most_bytes: float = math.inf) -> bytes:
    found: list[Any] = []
    layout = np.frombuffer(json.dumps(_lay_out(value, found)).encode(), np.uint8)
    if (size := sum(each.nbytes for each in (layout, *found))) > most_bytes:
        raise InputError(f"its state of {size / 1e6:,.1f} MB does not fit into checkpoint_limit")
    arrays = {str(place): _as_array(each) for place, each in enumerate(found)}
    return safetensors.numpy.save(arrays | {LAYOUT: layout})


def unpack(content: bytes) -> Any:
    arrays = safetensors.numpy.load(content)
    return _build(json.loads(arrays[LAYOUT].tobytes()), arrays)


def state_of(name: str, part: Any) -> Any:
    if hasattr(part, "state_dict") and hasattr(part, "load_state_dict"):
        return part.state_dict()
    if isinstance(part, np.random.Generator):
        return part.bit_generator.state
    if hasattr(part, "get_state") and hasattr(part, "set_state"):
        return part.get_state()
    if isinstance(part, dict | list | np.ndarray) or _is_tensor(part):
        return part
    raise InputError(
        f"'{name}' is a {type(part).__name__}, which cannot be restored in place. Give a dict, "
        "a list, an array, a random generator, or an object with state_dict and load_state_dict."
    )


def contents(part: Any, place: Place = ()) -> dict[Place, Any]:
    """The containers and arrays within a part, at any depth."""
    found = {}
    for key, each in _entries(part).items():
        if isinstance(each, dict | list | tuple | np.ndarray) or _is_tensor(each):
            found[*place, key] = each
            found |= contents(each, (*place, key))
    return found


def put_back(part: Any, state: Any, unmoved: Container[Place] = (), place: Place = ()) -> None:
    """The reverse of `state_of`.

    The `unmoved` contents were changed in place, so other names may refer to them, and they are
    restored in place too. The rest were replaced, and what stood there first must not be touched.
    """
    if hasattr(part, "load_state_dict"):
        part.load_state_dict(state)
    elif isinstance(part, np.random.Generator):
        part.bit_generator.state = state
    elif hasattr(part, "set_state"):
        part.set_state(state)
    elif _is_tensor(part):
        part.detach().copy_(state)
    elif isinstance(part, np.ndarray):
        if not np.array_equal(part, state):  # one that never changes may be read-only
            part[...] = state
    else:
        entries = _entries(state)
        for key, each in _entries(part).items():
            if (*place, key) in unmoved:
                put_back(each, entries[key], unmoved, (*place, key))
                entries[key] = each
        if isinstance(part, dict):
            part.clear()
            part.update(entries)
        elif isinstance(part, list):
            part[:] = entries.values()


def _entries(value: Any) -> dict[Any, Any]:
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return dict(value) if isinstance(value, dict) else {}


class GlobalGenerators:
    """Those of Python, NumPy and torch."""

    def state_dict(self) -> dict[str, Any]:
        version, words, gauss = random.getstate()
        state = {"python": (version, np.array(words), gauss), "numpy": np.random.get_state()}
        if torch := sys.modules.get("torch"):
            state["torch"] = torch.get_rng_state()
            if torch.cuda.is_initialized():
                state["cuda"] = torch.cuda.get_rng_state(_gpu())
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        version, words, gauss = state["python"]
        random.setstate((version, tuple(words.tolist()), gauss))
        np.random.set_state(state["numpy"])
        if "torch" in state:
            torch = sys.modules["torch"]
            torch.set_rng_state(state["torch"])
            if "cuda" in state and torch.cuda.is_initialized():
                torch.cuda.set_rng_state(state["cuda"], _gpu())


def _gpu() -> str:
    return next((name for name in device_names() if name.startswith("cuda")), "cuda")


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and sys.modules["torch"].is_tensor(value)


def _as_array(value: Any) -> np.ndarray:
    if not _is_tensor(value):
        return np.asarray(value, order="C")
    torch = sys.modules["torch"]
    plain = value.detach().cpu().contiguous()
    return (plain.view(torch.int16) if plain.dtype == torch.bfloat16 else plain).numpy()


def _lay_out(value: Any, arrays: list[Any]) -> Any:
    """A plain value as it is, and anything else as a list that starts with its kind."""
    place = str(len(arrays))
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        arrays.append(value)
        is_number = isinstance(value, np.generic)
        return ["number", place] if is_number else ["array", place, np.isfortran(value)]
    if isinstance(value, bytes | bytearray):
        arrays.append(np.frombuffer(value, np.uint8))
        return ["bytes", place]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if _is_tensor(value):
        torch = sys.modules["torch"]
        arrays.append(value)
        if value.layout != torch.strided or value.is_complex():
            raise InputError("it holds a sparse or complex tensor")
        is_bfloat = value.dtype == torch.bfloat16  # which NumPy lacks
        # The order in memory decides how products are summed, and so their last bits.
        strides = torch.empty_like(value, device="meta").stride()
        return ["tensor", place, strides, is_bfloat, not value.is_cpu]
    if isinstance(value, Mapping):
        kind = "counter" if isinstance(value, Counter) else "dict"
        return [kind, *(_lay_out(pair, arrays) for pair in value.items())]
    for kind, sequence in _SEQUENCES.items():
        if isinstance(value, sequence):
            return [kind, *(_lay_out(each, arrays) for each in value)]
    raise InputError(f"it holds a {type(value).__name__}, which is no number, text, bytes or array")


def _build(layout: Any, arrays: dict[str, np.ndarray]) -> Any:
    """It takes each array out as it goes, so that memory does not hold all twice."""
    match layout:
        case ["number", place]:
            return arrays.pop(place)[()]
        case ["bytes", place]:
            return arrays.pop(place).tobytes()
        case ["array", place, is_fortran]:
            return np.array(arrays.pop(place), order="F" if is_fortran else "C")
        case ["tensor", place, strides, is_bfloat, is_on_gpu]:
            import torch

            plain = torch.tensor(arrays.pop(place))
            plain = plain.view(torch.bfloat16) if is_bfloat else plain
            device = usable_device() if is_on_gpu else "cpu"
            tensor = torch.empty_strided(plain.shape, strides, dtype=plain.dtype, device=device)
            return tensor.copy_(plain)
        case ["dict" | "counter" as kind, *pairs]:
            built = dict(_build(pair, arrays) for pair in pairs)
            return Counter(built) if kind == "counter" else built
        case [kind, *items]:
            return _SEQUENCES[kind](_build(each, arrays) for each in items)
    return layout
