"""What cannot be read, by point or load, so that one run names it all."""

import json
from collections.abc import Collection, Sequence
from functools import partial

from objectives.errors import InputError
from objectives.names import bare_key, names_a_date, words_of
from objectives.reading.garbling import encoding_advice
from objectives.reading.notes import counted, listing
from objectives.reading.series import Stray
from objectives.reading.unread import MOST_LISTED, Unread

MOST_NAMED_UNITS = 3
"""With more, a table to copy serves better than an error for each."""


class UndeclaredUnit(InputError):
    """All of a point's files state one unit, and the study gives it none of its own."""

    def __init__(self, message: str, point: str, unit: str) -> None:
        super().__init__(message)
        self.point, self.unit = point, unit


class Obstacles:
    def __init__(self) -> None:
        self._errors: dict[str, list[InputError]] = {}
        self._strays: dict[str, Sequence[Stray]] = {}

    def add(self, name: str, error: InputError) -> None:
        """`name` is empty for a fault that belongs to no point or load."""
        self._errors.setdefault(name, []).append(error)

    def add_strays(self, name: str, strays: Sequence[Stray]) -> None:
        if strays:
            self._strays[name] = strays

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._errors, *self._strays]))

    def cause(self, name: str) -> str:
        errors = list(map(str, self._errors.get(name, ())))
        if name in self._strays:
            errors.append(_stray_text([self._strays[name]]))
        return listing(errors, most=3, separator=" ")

    def refuse(self, but_for: Collection[str] = ()) -> None:
        """Raises one error that names them all, unless all belong to these names."""
        if set(self.names) <= set(but_for):
            return
        errors = list({str(x): x for own in self._errors.values() for x in own}.values())
        undeclared = [error for error in errors if isinstance(error, UndeclaredUnit)]
        if len(undeclared) > MOST_NAMED_UNITS:
            errors = [error for error in errors if error not in undeclared]
            errors.append(_units_to_declare(undeclared))
        if self._strays:
            errors.insert(0, InputError(_stray_text(list(self._strays.values()))))
        if len(errors) == 1:
            raise errors[0]
        lines = listing(map(str, errors), MOST_LISTED, separator="\n  ")
        raise InputError(f"the input has {len(errors)} faults:\n  {lines}")


def is_named_after(file: Unread, names: Collection[str]) -> bool:
    """As `PZ-01.csv` is after `PZ-01` and `PZ-01 Level`, but not after `PZ-011`."""
    return any(
        bare_key(name) == bare_key(title) or words_of(name).startswith(words_of(title) + " ")
        for title in (file.title, file.path.stem if file.path else file.label)
        for name in names
    )


def may_hold(file: Unread, names: Collection[str]) -> bool:
    return any(map(file.may_hold, names)) or is_named_after(file, names)


def has_headings(file: Unread) -> bool:
    """Then what it holds is known, though its rows cannot be read."""
    title = bare_key(file.path.stem if file.path else file.label)
    return any(names_a_date(key) for key in file.keys if not key.startswith(title))


def _units_to_declare(errors: Sequence[UndeclaredUnit]) -> InputError:
    points: dict[str, list[str]] = {}
    for error in errors:
        points.setdefault(error.unit, []).append(error.point)
    toml = partial(json.dumps, ensure_ascii=False)
    lines = "\n".join(f"{toml(unit)} = {toml(names)}" for unit, names in points.items())
    return InputError(
        f"the files give {len(errors)} points in another unit than `unit` under [data]. If they "
        f"are right, the study file needs:\n[data.units]\n{lines}"
    )


def _stray_text(columns: Sequence[Sequence[Stray]]) -> str:
    """The cells of one column, or the first of each of several."""
    if len(columns) == 1:
        cells = listing(map(str, columns[0]))
    else:
        more = (f" (and {counted(len(x) - 1, 'more cell')})" * (len(x) > 1) for x in columns)
        cells = listing((f"{x[0]}{n}" for x, n in zip(columns, more, strict=True)), MOST_LISTED)
    return (
        f"text stands where a number belongs: {cells}. Correct it, or if it means that there is "
        "no value, add it to `missing` under [data]."
        + encoding_advice((stray.grid, stray.cell) for column in columns for stray in column)
    )
