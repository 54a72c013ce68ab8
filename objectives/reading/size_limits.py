"""How much is read. Each limit is checked before the memory that it guards is spent."""

from objectives.errors import InputError

LIMITS = {
    "bytes": 200_000_000,
    "bytes unpacked": 1_000_000_000,
    "rows": 3_000_000,
    "columns": 2_000,
    "cells": 20_000_000,
    "cells in all": 50_000_000,
    "years": 150,
}


def check_limit(subject: str, amount: int, measure: str) -> None:
    if amount > LIMITS[measure]:
        raise InputError(
            f"{subject} has {amount:,} {measure}, and the limit is {LIMITS[measure]:,}. "
            "Split it, or delete what is not needed."
        )


def check_shape(subject: str, rows: int, columns: int) -> None:
    check_limit(subject, rows, "rows")
    check_limit(subject, columns, "columns")
    check_limit(subject, rows * columns, "cells")
