"""From a name to the columns that bear it, as their heading or by their file or sheet."""

from collections.abc import Iterable, Sequence

import numpy as np

from objectives.errors import InputError
from objectives.names import bare_key, name_key
from objectives.reading.columns import VALUE_HEADING, Column
from objectives.reading.notes import quoted


class ColumnIndex:
    """`names` are all those in use. A column answers to one of them at most."""

    def __init__(self, columns: Sequence[Column], names: Iterable[str]) -> None:
        names = list(names)
        self._keys, self._bare_keys = set(map(name_key, names)), set(map(bare_key, names))
        self._headed: dict[str, list[Column]] = {}
        self._bearers: dict[str, list[Column]] = {}
        for column in columns:
            self._headed.setdefault(column.bare_keys[0], []).append(column)
        for column in columns:
            self._bearers.setdefault(self._key_of(column), []).append(column)

    def find(self, name: str) -> list[Column]:
        """At most one column of each table, in the order of the files."""
        found: dict[int, tuple[int, list[Column]]] = {}
        key, bare = name_key(name), bare_key(name)
        for column in self._bearers.get(bare, ()):
            # `Level (ft)` is not `Level`, where it has a role of its own.
            if column.bare_keys[0] == bare and column.key != key and column.key in self._keys:
                continue
            rank = 0 if column.name == name else 1 if column.key == key else 2
            best, rivals = found.get(id(column.table), (3, []))
            if rank <= best:
                found[id(column.table)] = (rank, [*rivals, column] if rank == best else [column])
        for _, (first, *rivals) in found.values():
            cells = first.table.cells
            if any((cells(rival.index) != cells(first.index)).any() for rival in rivals):
                raise InputError(
                    f"{first.table.grid.label} has {len(rivals) + 1} different columns named "
                    f"{quoted(name)}. Give each its own name."
                )
        return [rivals[0] for _, rivals in found.values()]

    def _key_of(self, column: Column) -> str:
        """The file's name comes first: `Level` of PZ-01.csv is no level of the reservoir."""
        heading, *others = column.bare_keys
        count = len(column.titles)
        qualified, titles = (
            [key for key in keys if key in self._bare_keys]
            for keys in (others[:count][::-1], others[count:][::-1])
        )
        if qualified:
            return qualified[0]
        if not titles:
            return heading
        namesakes = self._headed.get(titles[0], [])
        if not namesakes or VALUE_HEADING.fullmatch(heading):
            return titles[0]
        # Beside a column `Reservoir`, reservoir.csv may continue it, or hold its temperature.
        if heading in self._bare_keys and len(self._headed[heading]) == 1:
            return heading
        days = np.concatenate([x.table.days[x.rows][x.cells(x.rows) != ""] for x in namesakes])
        own = column.table.days[column.rows]
        is_beside = len(days) and np.mean((days.min() <= own) & (own <= days.max())) > 0.5
        return heading if is_beside else titles[0]
