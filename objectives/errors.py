"""Errors that the user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and is shown without a traceback."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name: its nearest match, or else the choices."""
    choices = {choice.casefold(): choice for choice in known}
    if matches := get_close_matches(name.casefold(), choices, n=1):
        return InputError(f"unknown {kind} '{name}'. Did you mean '{choices[matches[0]]}'?")
    return InputError(f"unknown {kind} '{name}'. Choose from: {', '.join(choices.values())}.")
