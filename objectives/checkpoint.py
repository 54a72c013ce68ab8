"""Training loops that go on where an earlier attempt at the same trial was last saved."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeVar

import safetensors.numpy

from objectives.errors import InputError
from objectives.snapshots import Arrays, GlobalGenerators, flatten, put_back, state_of, unflatten

Step = TypeVar("Step")


class Keeper(Protocol):
    """Holds one trial's checkpoint, and decides when the next is taken."""

    def load(self) -> bytes | None: ...

    def is_due(self) -> bool: ...

    def save(self, content: bytes) -> None: ...

    def give_up(self, reason: str) -> None:
        """The trial goes on without further checkpoints."""


class Checkpoint:
    """All the loops of one trial. Without a keeper they just run.

    A loop that has ended keeps its last state, so a trial that trains several times repeats none.
    """

    def __init__(self, keeper: Keeper | None = None) -> None:
        self._keeper = keeper
        self._begun: Counter[str] = Counter()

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
        if not self._keeper:
            return iter(steps)
        self._begun[name] += 1
        loop = f"{name} {self._begun[name]}"
        return self._run(self._keeper, loop, steps, parts | {"": GlobalGenerators()})

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy of a model is no part of the trial."""
        return Checkpoint, ()

    def _run(
        self, keeper: Keeper, loop: str, steps: Sequence[Step], parts: dict[str, Any]
    ) -> Iterator[Step]:
        def capture(taken: int) -> bool:
            try:
                states = {label: state_of(label, part) for label, part in parts.items()}
                self._loops[loop] = flatten((taken, states))
            except (InputError, TypeError) as error:  # the latter for a sparse tensor, for one
                keeper.give_up(str(error))
                return False
            return True

        first = 0
        if loop in self._loops:
            first, states = unflatten(self._loops[loop])
            for label, part in parts.items():
                put_back(part, states[label])
        for taken in range(first, len(steps)):
            if taken > first and keeper.is_due() and capture(taken):
                keeper.save(self._to_bytes())
            yield steps[taken]
        capture(len(steps))

    @cached_property
    def _loops(self) -> dict[str, Arrays]:
        loops: dict[str, Arrays] = {}
        if content := self._keeper and self._keeper.load():
            for key, array in safetensors.numpy.load(content).items():
                loop, _, place = key.rpartition("/")
                loops.setdefault(loop, {})[place] = array
        return loops

    def _to_bytes(self) -> bytes:
        loops = self._loops.items()
        return safetensors.numpy.save(
            {f"{loop}/{place}": arrays[place] for loop, arrays in loops for place in arrays}
        )
