"""What a scheduler has to do for `optsvc launch`."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar


@dataclass(frozen=True)
class Request:
    """So many jobs, each of one worker."""

    count: int
    cpus: int
    gpus: int
    arguments: Sequence[str]
    """Of `optsvc worker`. They show in job scripts and process lists."""
    variables: Mapping[str, str] = field(repr=False)
    """Of the environment. They may hold a password, and must show nowhere."""
    options: Mapping[str, str | bool] = field(default_factory=dict)
    """The scheduler's own."""

    def command(self) -> list[str]:
        """For the Python that calls this. -P keeps a user's own objectives.py off the path."""
        return [sys.executable, "-P", "-m", "optsvc", "worker", *self.arguments]


@dataclass(frozen=True)
class Job:
    state: str
    """In the scheduler's words."""
    has_ended: bool = False
    fault: str | None = None
    """Why it ended, unless it was for lack of work."""


class Launcher(ABC):
    can_detach: ClassVar[bool]
    """Whether its jobs outlive the process that started them."""

    def __init__(self, request: Request) -> None:
        self.request = request

    @abstractmethod
    def start(self) -> str:
        """Submit the jobs, and return a line on where they can be found."""

    @abstractmethod
    def jobs(self) -> list[Job]:
        """As they are now. It is called every second."""

    @abstractmethod
    def cancel(self) -> None:
        """End the jobs so that they hand their trials back. `start` may have been cut short."""
