"""The state of a training as plain arrays for safetensors, and back. Nothing is pickled.

Each array keeps its place in the nest of lists and dicts by a layout in JSON.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from objectives.device import device_names, usable_device
from objectives.errors import InputError

Arrays = dict[str, np.ndarray]
LAYOUT = "layout"
_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}


def flatten(value: Any) -> Arrays:
    """Copies of the arrays and tensors in a nest of containers, and its layout."""
    arrays: Arrays = {}
    layout = json.dumps(_lay_out(value, arrays))
    return arrays | {LAYOUT: np.frombuffer(layout.encode(), np.uint8)}


def unflatten(arrays: Arrays) -> Any:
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


def put_back(part: Any, state: Any) -> None:
    """The reverse of `state_of`."""
    if hasattr(part, "load_state_dict"):
        part.load_state_dict(state)
    elif isinstance(part, np.random.Generator):
        part.bit_generator.state = state
    elif hasattr(part, "set_state"):
        part.set_state(state)
    elif isinstance(part, dict):
        part.clear()
        part.update(state)
    elif _is_tensor(part):
        part.detach().copy_(state)
    else:
        part[... if isinstance(part, np.ndarray) else slice(None)] = state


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


def _lay_out(value: Any, arrays: Arrays) -> Any:
    """A plain value as it is, and anything else as a list that starts with its kind."""
    place = str(len(arrays))
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        arrays[place] = np.array(value, order="C")
        is_number = isinstance(value, np.generic)
        return ["number", place] if is_number else ["array", place, np.isfortran(value)]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if _is_tensor(value):
        torch = sys.modules["torch"]
        plain = value.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
        is_bfloat = plain.dtype == torch.bfloat16  # which NumPy lacks
        arrays[place] = (plain.view(torch.int16) if is_bfloat else plain).numpy()
        # The order in memory decides how products are summed, and so their last bits.
        strides = torch.empty_like(value, device="meta").stride()
        return ["tensor", place, strides, is_bfloat, not value.is_cpu]
    if isinstance(value, Mapping):
        kind = "counter" if isinstance(value, Counter) else "dict"
        return [kind, *(_lay_out(pair, arrays) for pair in value.items())]
    for kind, sequence in _SEQUENCES.items():
        if isinstance(value, sequence):
            return [kind, *(_lay_out(each, arrays) for each in value)]
    raise InputError(f"a {type(value).__name__} is no number, text, array, list or dict")


def _build(layout: Any, arrays: Arrays) -> Any:
    match layout:
        case ["number", place]:
            return arrays[place][()]
        case ["array", place, is_fortran]:
            return np.array(arrays[place], order="F" if is_fortran else "C")
        case ["tensor", place, strides, is_bfloat, is_on_gpu]:
            import torch

            plain = torch.tensor(arrays[place])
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
