"""What a user's objective can call. Under stock Optuna neither call keeps anything."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from optuna.trial import BaseTrial

from objectives.checkpoint import Checkpoint
from objectives.errors import InputError

Step = TypeVar("Step")
_FILE_NAME = re.compile(r"\w([\w.+-]{0,48}\w)?")


def resumable(trial: BaseTrial, steps: Sequence[Step], /, **parts: Any) -> Iterator[Step]:
    """The steps of a training loop, which goes on from a checkpoint if its worker is lost.

        for epoch in optsvc.resumable(trial, range(100), model=model, optimizer=optimizer):

    Args:
        trial: The objective's own.
        steps: Such as `range(epochs)`. A checkpoint is taken between two, when it is due.
        parts: All that a step leaves to later ones, under any names. Each is restored in place:
            an object with `state_dict` and `load_state_dict`, a random generator, an array, or a
            dict or list of numbers, text, bytes, arrays and tensors.
    """
    _require_trial("resumable", trial)
    if isinstance(steps, Mapping) or not all(
        hasattr(steps, f"__{n}__") for n in ("len", "getitem")
    ):
        raise InputError(f"resumable needs steps such as range(epochs), not {steps!r:.60}.")
    return Checkpoint.of(trial).resumable(steps, parts)


def keep_artifact(trial: BaseTrial, name: str, content: Any) -> None:
    """Keep a file with the trial's result, in place of any earlier one of that name.

    Args:
        trial: The objective's own.
        name: The file's name, such as `best.safetensors`.
        content: Bytes, or the `Path` of a file. A torch module, or a dict of tensors or arrays,
            is written as safetensors. It is copied at once.
    """
    _require_trial("keep_artifact", trial)
    if not isinstance(name, str) or not _FILE_NAME.fullmatch(name):
        raise InputError(
            f"{name!r:.60} cannot name an artifact. Use up to 50 letters and digits, "
            "with . _ + or - between them."
        )
    data = _as_bytes(name, content)
    if keep := getattr(getattr(trial, "storage", None), "keep_artifact", None):
        keep(name, data)


def _require_trial(call: str, trial: Any) -> None:
    if not isinstance(trial, BaseTrial):
        raise InputError(f"{call} takes the trial first, not a {type(trial).__name__}.")


def _as_bytes(name: str, content: Any) -> bytes:
    if isinstance(content, bytes | bytearray):
        return bytes(content)
    if isinstance(content, os.PathLike):
        return Path(content).read_bytes()
    weights = content.state_dict() if hasattr(content, "state_dict") else content
    if not isinstance(weights, Mapping) or not all(
        isinstance(key, str) and hasattr(value, "dtype") for key, value in weights.items()
    ):
        raise InputError(
            f"the artifact '{name}' is a {type(content).__name__}. Give bytes, a Path, "
            "a torch module, or a dict from names to tensors or arrays."
        )
    if not name.endswith(".safetensors"):
        raise InputError(f"weights are kept as safetensors, so end '{name}' with .safetensors.")
    if not any(hasattr(value, "detach") for value in weights.values()):
        return safetensors.numpy.save({k: np.array(v, order="C") for k, v in weights.items()})
    import torch
    from safetensors.torch import save

    # Copied, because safetensors refuses tied weights.
    tensors = {key: torch.as_tensor(value).detach() for key, value in weights.items()}
    return save({key: each.to("cpu", copy=True).contiguous() for key, each in tensors.items()})
