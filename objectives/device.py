"""Where networks run. A GPU is tried first, because torch also lists those that it cannot use."""

import os
import warnings
from functools import cache

from objectives.errors import InputError

DEVICE_VARIABLE = "OPTSVC_DEVICE"


def device_names(text: str | None = None) -> list[str]:
    """From a list such as "cuda:0,cuda:1". By default it is that of the environment."""
    return (text or os.environ.get(DEVICE_VARIABLE, "")).replace(",", " ").split()


def usable_device() -> str:
    """The first that the environment names, or else CUDA if it works, or else the CPU."""
    name = next(iter(device_names()), None)
    if name is None:
        return _automatic()
    if fault := fault_of(name):
        raise InputError(f"cannot use device '{name}' of {DEVICE_VARIABLE}: {fault}")
    return name


@cache
def fault_of(device: str) -> str | None:
    """Why a small product of matrices fails there, if it does."""
    if device == "cpu":
        return None
    import torch

    # cuBLAS reads this at its first product, and promises repeatable sums only with it.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:
        ones = torch.ones(2, 2, device=device)
        (ones @ ones).sum().item()
    except Exception as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


@cache
def _automatic() -> str:
    import torch

    if not torch.cuda.is_available():
        return "cpu"
    if fault := fault_of("cuda"):
        warnings.warn(f"Using the CPU, because the GPU does not work: {fault}", stacklevel=1)
        return "cpu"
    return "cuda"
