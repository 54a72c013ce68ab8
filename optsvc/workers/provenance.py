"""What ran a trial, and whether that is the code that ran the study's other trials."""

import platform
import sys
from collections.abc import Sequence

from optuna.trial import FrozenTrial

from optsvc.config.local_modules import ImportSearch
from optsvc.problems.problem import VERSION, Problem, UnfitError
from optsvc.workers.conduct import Conduct

SOFTWARE = "software"
"""The user attribute."""
LATE_IMPORTS = "optsvc_late_imports"
"""The system attribute."""
LIBRARIES = ("optuna", "numpy", "torch", "sklearn", "catboost", "lightgbm", "xgboost", "jax")
DIGEST_CHARACTERS = 12


class Provenance:
    def __init__(self, problem: Problem, conduct: Conduct) -> None:
        self._device, self._kept = conduct.device, conduct.late_helpers
        self._missing = {name for own in problem.own_code.values() for name in own.missing}
        self._late: dict[str, str] = {}

    def software(self) -> str:
        """Such as "optsvc 0.2.0, Python 3.12.1, optuna 5.1.0, numpy 2.3.0, cuda:1"."""
        used = (name for name in LIBRARIES if name in sys.modules)
        versions = (f"{name} {getattr(sys.modules[name], '__version__', '')}" for name in used)
        parts = f"optsvc {VERSION}", f"Python {platform.python_version()}", *versions
        return ", ".join(filter(None, (*parts, self._device or _automatic_device())))

    def late_imports(self, trials: Sequence[FrozenTrial]) -> dict[str, str]:
        """The digests of helpers that could be found only once the code had changed `sys.path`.

        The specification cannot hold those, so the first trial that ran each one stands for it.
        """
        if found := {name for name in self._missing if name.partition(".")[0] in sys.modules}:
            self._missing -= found
            (search := ImportSearch()).follow(found)
            for name, source in search.helpers.items():
                self._late[name] = self._kept.setdefault(name, source).digest[:DIGEST_CHARACTERS]
        for name, digest in self._late.items():
            first = next((t for t in trials if name in t.system_attrs.get(LATE_IMPORTS, ())), None)
            if first and first.system_attrs[LATE_IMPORTS][name] != digest:
                raise UnfitError(f"the module {name} is not the one that trial {first.number} ran.")
        return self._late


def _automatic_device() -> str | None:
    cuda = sys.modules.get("torch.cuda")
    return "cuda" if cuda and cuda.is_initialized() else None
