"""What an error of a trial says: its reason in one line, its traceback, and its likely cause."""

import errno
import re
import sys
import traceback
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from types import FrameType, TracebackType
from typing import Self

from objectives.errors import InputError
from optsvc.config.fingerprint import is_users
from optsvc.workers.plain_values import encodable

LONGEST_REASON = 500
"""In characters."""
_NO_MEMORY = re.compile(
    r"out ?of ?memory|can(not|'t) allocate memory|bad[_ ]alloc|RESOURCE_EXHAUSTED", re.IGNORECASE
)
_USED_UP = (errno.EAGAIN, errno.EMFILE, errno.ENFILE)
# In capitals, because "cuda:0" is also in errors of the code, such as tensors on two devices.
_GPU = re.compile(r"CUDA|cuDNN|CUDNN|CUBLAS|NCCL|NVIDIA|HIP error")


class Cause(Enum):
    CODE = auto()
    """Nothing points at the machine."""
    LACK = auto()
    """A package, a file or the like is missing."""
    EXHAUSTION = auto()
    """Memory or handles have run out, perhaps because earlier trials leaked them."""
    GPU = auto()
    """After such an error, the process can no longer use its GPU."""


@dataclass(frozen=True)
class Failure:
    """Only text, since an error's frames hold on to all that the trial allocated."""

    reason: str
    traceback: str
    cause: Cause

    @classmethod
    def of(cls, error: BaseException) -> Self:
        steps = _steps(error)
        own = [step for step in steps if _is_users(step.tb_frame)]
        # The frames before the user's are the service's, and the same in every trial.
        whole = "".join(traceback.format_exception(type(error), error, (own or steps)[0]))
        return cls(encodable(_reason(error, (own or steps)[-1])), encodable(whole), _cause(error))


def _cause(error: BaseException) -> Cause:
    text = traceback.format_exception_only(error)[0]
    if isinstance(error, InputError):
        return Cause.CODE
    if _is_out_of_memory(error) or (isinstance(error, OSError) and error.errno in _USED_UP):
        return Cause.EXHAUSTION
    if isinstance(error, ImportError | OSError):
        return Cause.LACK
    if _GPU.search(text):
        return Cause.GPU
    return _cause(error.__cause__) if error.__cause__ not in (None, error) else Cause.CODE


def _is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(_NO_MEMORY.search(str(error)))


def _reason(error: BaseException, step: TracebackType) -> str:
    """With the last line of the user's own code that led to it, or else the line that raised."""
    message = " ".join(str(error).replace("\0", " ").split())[:LONGEST_REASON]
    if isinstance(error, InputError):
        return message
    reason = f"{type(error).__name__}{': ' if message else ''}{message}"
    if _is_out_of_memory(error):
        reason = f"out of memory: {reason}"
    code = step.tb_frame.f_code
    file = Path(code.co_filename)
    # A notebook's cell has no file.
    return f"{reason} ({file.name if file.is_file() else code.co_qualname}, line {step.tb_lineno})"


def _steps(error: BaseException) -> list[TracebackType]:
    steps, step = [], error.__traceback__
    while step:
        steps.append(step)
        step = step.tb_next
    return steps


def _is_users(frame: FrameType) -> bool:
    """A module that came through the pipe has never been imported here."""
    name = frame.f_globals.get("__name__", "builtins")
    return name == "__main__" or name not in sys.modules or is_users(sys.modules[name])
