"""From any notation and layout of dates to one column in which each cell is a date."""

from collections.abc import Collection

from objectives.errors import InputError
from objectives.names import as_text
from objectives.reading.data_settings import FileForm
from objectives.reading.date_parts import join_date_parts
from objectives.reading.dates_across import turned
from objectives.reading.day_numbers import spell_out_count
from objectives.reading.garbling import encoding_advice
from objectives.reading.grid import TOP, Grid
from objectives.reading.notes import Notes, quoted
from objectives.reading.stated_dates import spell_out_stated


def with_plain_dates(grid: Grid, form: FileForm, wanted: Collection[str], notes: Notes) -> Grid:
    if not len(grid.cells):
        return grid
    grid = turned(grid, form, wanted) or grid
    if form.date_format and (stated := spell_out_stated(grid, form, headed_only=True)):
        return stated
    dates = (cell for i in grid.date_columns for cell in grid.cells[:TOP, i][grid.top_dates[:, i]])
    # A Unix time such as 1901011200 may pass for a date with its hour.
    if any(not (len(text) == 10 and text.isdigit()) for text in map(as_text, dates)):
        return grid
    found = join_date_parts(grid, form) or spell_out_count(grid, form, notes)
    # Last, since readings may happen to fit a format that is meant for another file.
    if found is None and form.date_format:
        found = spell_out_stated(grid, form, headed_only=False)
    return found or grid


def no_dates(label: str, grids: Collection[Grid], form: FileForm) -> InputError:
    largest = max(grids, key=lambda grid: len(grid.cells))
    row = len(largest.cells[:TOP]) // 2
    example = ", ".join(quoted(cell) for cell in largest.cells[row, :4] if cell != "")
    fitting = f' that fit date_format = "{form.date_format}"' if form.date_format else ""
    return InputError(
        f"{label} has no column of dates{fitting}: {largest.place(row)} starts with {example}. "
        "If its dates are not written as 1986-10-31, 31.10.1986 or the like, set `date_format` "
        'under [data] (for optsvc init: --date-format) to codes such as "%y%m%d" or '
        '"%Y,%j,%H%M", or to "excel", "matlab" or "unix".'
        + encoding_advice((grid, cell) for grid in grids for cell in grid.cells[:TOP].ravel())
    )
