"""The code that a local command names, and the look-up of samplers and models in it."""

from dataclasses import dataclass

from optsvc.config.user_code import UserCode


@dataclass(frozen=True)
class LocalCode:
    """All code that a command line, a study file or a Python call on this machine names.

    It reaches local workers through their pipe, and never through the database.
    """

    objective: UserCode | None = None
    plugins: tuple[UserCode, ...] = ()
