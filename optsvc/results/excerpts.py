"""A few rows that stand for a long table."""

from collections.abc import Sequence
from typing import TypeVar

Row = TypeVar("Row")


def evenly(rows: Sequence[Row], most: int) -> list[Row]:
    """All, or else `most` at equal steps from the first to the last."""
    if len(rows) <= most:
        return list(rows)
    return [rows[round(step * (len(rows) - 1) / (most - 1))] for step in range(most)]
