"""What years of rows show of a file's form, and next month's few rows may not."""

from pathlib import PurePath
from typing import Any

from objectives.reading.data_settings import matches
from objectives.reading.numbers import DECIMAL, EITHER, THOUSANDS
from objectives.reading.survey import Survey, date_orders, file_of, orders_of
from objectives.reading.table import Table
from objectives.reading.titles import patterns_of

MANY_FILES = 8  # that one pattern of their suffix may stand for


def forms_by_pattern(survey: Survey) -> dict[str, dict[str, Any]]:
    """The settings in which files differ from `[data]`, under patterns that later files fit."""
    shared = date_orders(survey.tables) | survey.form.model_dump(exclude_defaults=True)
    given = survey.given.model_dump(exclude_defaults=True)
    shown = [(file_of(table), orders_of(table) | _decimal_of(table)) for table in survey.tables]
    files = {file for file, _ in shown}
    forms: dict[str, dict[str, Any]] = {}
    for file, key, value in ((file, *item) for file, own in shown for item in own.items()):
        if len(files) == 1 or key in given or value in (shared.get(key), "."):
            continue
        others = [name for name, own in shown if own.get(key, shared.get(key, value)) != value]
        patterns = [f"*{PurePath(file).suffix}"] * (len(files) > MANY_FILES) + patterns_of(file)
        fitting = (x for x in patterns if not any(matches(name, x) for name in others))
        if pattern := next(fitting, None):
            forms.setdefault(pattern, {})[key] = value
    return forms


def _decimal_of(table: Table) -> dict[str, str]:
    """A point needs no setting, but must not fall under a pattern of files with commas."""
    if table.number_habits & {DECIMAL + ".", EITHER + ".", THOUSANDS + ","}:
        return {"decimal": "."}
    return {"decimal": ","} if DECIMAL + "," in table.number_habits else {}
