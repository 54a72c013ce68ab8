"""What a sampler stores on each trial. There is no other state."""

from dataclasses import dataclass
from typing import Any, Self

from optuna.trial import FrozenTrial

from samplers.plan import Group

KEY = "population"
VERSION = 1


@dataclass(frozen=True)
class MemberState:
    """Whose turn a trial was, and where it went. The fields' names are those of the stored format.

    `position` and `velocity` hold coordinates by parameter, so they outlast a change of space.
    """

    size: int
    slot: int
    generation: int
    group: Group | None
    position: dict[str, list[float]]
    velocity: dict[str, list[float]]

    @classmethod
    def of(cls, trial: FrozenTrial) -> Self | None:
        """None for a trial that no population sampler has moved."""
        stored = trial.system_attrs.get(KEY)
        if stored is None:
            return None
        fields = dict(stored)
        if (version := fields.pop("version", None)) != VERSION:
            raise ValueError(
                f"trial {trial.number} holds population state of version {version}, "
                f"and this release reads version {VERSION}"
            )
        return cls(**fields)

    def system_attributes(self) -> dict[str, Any]:
        return {KEY: {"version": VERSION, **vars(self)}}

    def user_attributes(self) -> dict[str, Any]:
        """The part worth seeing in the dashboard, which shows no system attributes."""
        return {"generation": self.generation} | ({"group": self.group} if self.group else {})
