"""Giving a worker process its device, in a way that any library's CUDA code obeys."""

import os
import re

from objectives.device import DEVICE_VARIABLE, device_names, fault_of
from objectives.errors import InputError

__all__ = ["device_names", "own_device_fault", "variables_for"]

_VISIBLE = "CUDA_VISIBLE_DEVICES"
_NO_GPU = "-1"  # Windows drops an empty variable
_NAME = re.compile(r"(?P<kind>[a-z]+)(:(?P<index>[0-9]+))?")


def variables_for(device: str | None) -> dict[str, str]:
    """With `cuda:N` the process sees that GPU alone, as `cuda:0`. With `cpu` it sees none."""
    if device is None:
        return {}
    if not (name := _NAME.fullmatch(device)):
        raise InputError(f"'{device}' is not a device. Write cpu, cuda:0 or cuda:0,cuda:1.")
    if name["kind"] == "cpu":
        return {DEVICE_VARIABLE: "cpu", _VISIBLE: _NO_GPU}
    if name["kind"] != "cuda" or name["index"] is None:
        return {DEVICE_VARIABLE: device}
    gpu = str(index := int(name["index"]))
    if (given := os.environ.get(_VISIBLE)) is not None:  # a scheduler has chosen some already
        gpus = given.replace(",", " ").split()
        if index >= len(gpus):
            raise InputError(f"there is no device '{device}', since {_VISIBLE} is '{given}'.")
        gpu = gpus[index]
    return {DEVICE_VARIABLE: "cuda:0", _VISIBLE: gpu}


def own_device_fault() -> str | None:
    """In a worker process: why the device that it was given does not work, if it was given one."""
    return next(map(fault_of, device_names()), None)
