"""Training loops that go on where an earlier attempt at the same trial was last saved."""

import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from objectives.errors import InputError
from objectives.snapshots import GlobalGenerators, Place, contents, pack, put_back, state_of, unpack

Step = TypeVar("Step")


class Keeper(Protocol):
    """Holds one trial's checkpoint, and decides when the next is taken."""

    most_bytes: int

    def load(self) -> Mapping[str, bytes]:
        """What was last saved, or nothing. It is called once, as the first loop begins."""

    def is_due(self) -> bool: ...

    def save(self, loops: Mapping[str, bytes]) -> None:
        """A safetensors file for each, by its name. It may raise, to end the trial there."""

    def give_up(self, reason: str) -> None:
        """The trial goes on without further checkpoints."""


class Checkpoint:
    """All the loops of one trial. Without a keeper they just run.

    A loop that has ended keeps its last state, so a trial that trains several times repeats none.
    """

    def __init__(self, keeper: Keeper | None = None) -> None:
        self._keeper, self._owner = keeper, _this_thread()
        self._loops: dict[str, bytes] = {}
        self._begun: Counter[str] = Counter()
        self._running: dict[str, int] = {}
        """The place of each loop that is in a step, from the outermost."""

    @staticmethod
    def of(trial: Any) -> "Checkpoint":
        """A trial of the service has one. Any other gets one that keeps nothing."""
        found = getattr(trial, "checkpoint", None)
        return found if isinstance(found, Checkpoint) else Checkpoint()

    def resumable(
        self, steps: Sequence[Step], parts: dict[str, Any], name: str = "loop"
    ) -> Iterator[Step]:
        """The steps still to take, with `parts` and the global generators as they were then.

        Loops of one `name` are told apart by their order. See `state_of` for what a part can be.
        """
        for label, part in parts.items():
            state_of(label, part)  # a wrong one is refused now, and not at the first checkpoint
        # Loops in other threads and processes have no order by which to know them again.
        if not self._keeper or _this_thread() != self._owner:
            return iter(steps)
        if not self._begun:
            self._loops = dict(self._keeper.load())
        for outer in list(self._running)[-1:]:
            name = f"{outer} at {self._running[outer]} {name}"
        self._begun[name] += 1
        return self._run(f"{name} {self._begun[name]}", steps, parts | {"": GlobalGenerators()})

    @property
    def is_in_loop(self) -> bool:
        """Whether a checkpoint can be taken before the next step."""
        return bool(self._keeper and self._running) and _this_thread() == self._owner

    def close(self) -> None:
        """From now on it keeps nothing. A cached model may hold it for long."""
        self._keeper, self._loops = None, {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy of a model is no part of the trial."""
        return Checkpoint, ()

    def _run(self, loop: str, steps: Sequence[Step], parts: dict[str, Any]) -> Iterator[Step]:
        at_start = contents(parts)
        first = self._restore(loop, parts) if loop in self._loops else 0
        try:
            for taken in range(first, len(steps)):
                if taken > first and self._keeper and self._keeper.is_due():
                    self._capture(loop, taken, parts, at_start)
                    self._save()
                self._running[loop] = taken
                yield steps[taken]
        finally:
            self._running.pop(loop, None)
        self._capture(loop, len(steps), parts, at_start)

    def _restore(self, loop: str, parts: dict[str, Any]) -> int:
        taken, states, unmoved = unpack(self._loops[loop])
        for label, part in parts.items():
            put_back(part, states[label], unmoved, (label,))
        return taken

    def _capture(
        self, loop: str, taken: int, parts: dict[str, Any], at_start: dict[Place, Any]
    ) -> None:
        if not self._keeper:
            return
        for other in list(self._loops):
            step = other.removeprefix(f"{loop} at ").partition(" ")[0]
            if other == loop or (other.startswith(f"{loop} at ") and int(step) < taken):
                del self._loops[other]
        held = sum(map(len, self._loops.values()))
        try:
            states = {label: state_of(label, part) for label, part in parts.items()}
            unmoved = {at for at, each in contents(parts).items() if at_start.get(at) is each}
            self._loops[loop] = pack((taken, states, unmoved), self._keeper.most_bytes - held)
        except (InputError, TypeError, RuntimeError) as error:  # the last two for odd tensors
            self._keeper.give_up(str(error).partition("\n")[0])
            self.close()

    def _save(self) -> None:
        if self._keeper:
            self._keeper.save(dict(self._loops))


def _this_thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()
