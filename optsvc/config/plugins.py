"""The code that a local command names, and how a stored name finds it again.

A name from a database or a model folder is only ever compared with these. It is never opened.
"""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from objectives.errors import InputError
from objectives.models import MODELS
from optsvc.config.object_code import ObjectCode
from optsvc.config.pinning import pinned
from optsvc.config.sampling import SAMPLERS
from optsvc.config.user_code import FileCode, UserCode, names_a_file


@dataclass(frozen=True)
class LocalCode:
    """All code that a command line, a study file or a Python call on this machine names.

    It reaches local workers through their pipe, and never through the database.
    """

    objective: UserCode | None = None
    plugins: tuple[UserCode, ...] = ()

    @classmethod
    def named(cls, plugins: Any = (), objective: str | None = None) -> Self:
        """From `--plugin` and `--objective`, or from Python, where a plug-in may be a class.

        `plugins` is one, several, or a mapping from the names that they were tuned under.
        """
        found: list[UserCode] = []
        for name, given in named_items(plugins):
            if not isinstance(given, str | Path):
                found.append(ObjectCode(given, name))
            elif str(given).endswith(".py"):
                found += FileCode.all_in(str(given), Path())
            else:
                found.append(FileCode.parse(str(given), Path(), "plug-in"))
        return cls(FileCode.parse(objective, Path()) if objective else None, tuple(found))

    def plugin(self, label: str, digest: str) -> UserCode:
        """The plug-in of a stored study, or else one of the same name with other code."""
        name = label.rpartition(":")[2]
        alike = [own for own in self.plugins if own.name == name]
        if not alike:
            form = label if names_a_file(label) else f"FILE.py:{label}"
            raise InputError(f"it needs the plug-in {label}. Name its file with --plugin {form}.")
        return max(alike, key=lambda own: (own.digest == digest, own.label == label))

    def changed(self, digests: Mapping[str, str]) -> list[str]:
        """Those of a study's plug-ins whose code here is not the code that it began with."""
        return [
            label
            for label in digests
            if self.plugin(label, digests[label]).digest != digests[label]
        ]

    def pinned(self) -> AbstractContextManager[None]:
        """In the block, an import inside a function also gets its module as that was read."""
        every = (own for own in (*self.plugins, self.objective) if own)
        return pinned({name: source for own in every for name, source in own.helpers.items()})

    def worker_options(self, labels: Iterable[str]) -> list[str] | None:
        """What gives `optsvc worker` the objective and these plug-ins. None if nothing can."""
        needed = [("--objective", self.objective)] if self.objective else []
        needed += [("--plugin", own) for own in self.plugins if own.label in labels]
        if not all(own.reference for _, own in needed):
            return None
        return [word for option, own in needed for word in (option, str(own.reference))]


def named_items(given: Any) -> list[tuple[str | None, Any]]:
    """One thing, a sequence or a mapping, as pairs of a name, if it has one, and the thing."""
    if isinstance(given, Mapping):
        return list(given.items())
    several = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [(None, each) for each in several]


class PluginCollector:
    """Turns the samplers and models that a user names into labels, and keeps their code."""

    def __init__(self, known: Mapping[str, UserCode] | None = None) -> None:
        self.plugins = dict(known or {})

    def code(self, objective: UserCode | None) -> LocalCode:
        return LocalCode(objective, tuple(self.plugins.values()))

    def label(self, given: Any, folder: Path, kind: str, name: str | None = None) -> Any:
        """A plain name, or a value that can name nothing, stays as it is."""
        own: UserCode
        if isinstance(given, str | Path) and names_a_file(str(given)):
            own = FileCode.parse(str(given), folder, kind)
        elif isinstance(given, str | int | float | list | dict | None):
            return given
        else:
            own = ObjectCode(given, name)
            if own.label in SAMPLERS or own.label in MODELS:
                raise InputError(f"'{own.label}' is a built-in name. Give your {kind} another.")
        if self.plugins.setdefault(own.label, own).digest != own.digest:
            raise InputError(
                f"two different {kind}s are called {own.label}. Rename one, or in Python give "
                "them as a dict with a name for each."
            )
        return own.label
