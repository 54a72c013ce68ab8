"""How the service tells of its work. It never prints: whoever calls it supplies a `Reporter`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchProgress:
    """How far the studies of one command have come, taken together."""

    done: int
    total: int
    text: str
    """Such as "12/40 trials, best 0.31, about 2 minutes left"."""
    is_over: bool


class Reporter:
    """Receives the events. This base class drops them, so a subclass overrides what it shows."""

    def note(self, text: str) -> None:
        """A line for the user. It may hold users' text, so it must not be read as markup."""

    def progress(self, progress: SearchProgress) -> None:
        """Called several times a second while studies are followed."""

    def end_progress(self) -> None:
        """The following has ended, for whatever reason."""
