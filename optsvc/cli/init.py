from pathlib import Path
from typing import Annotated

import typer


def init(
    files: Annotated[list[Path], typer.Argument(help="CSV, text or Excel files, or their folder.")],
    out: Annotated[Path, typer.Option(help="The study file to write.")] = Path("study.toml"),
    force: Annotated[bool, typer.Option("--force", help="Replace that file if it exists.")] = False,
    sheet: Annotated[
        list[str] | None, typer.Option(help="Read only this sheet. May be repeated.")
    ] = None,
    date: Annotated[str | None, typer.Option(help="The date column, of several.")] = None,
    date_format: Annotated[
        str | None, typer.Option(help="Such as %y%m%d, or excel, matlab or unix, if not found.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    year_first: Annotated[
        bool | None, typer.Option("--year-first/--year-last", help="How to read 19/01/05.")
    ] = None,
    decimal_comma: Annotated[
        bool | None, typer.Option("--decimal-comma/--decimal-point", help="How to read 1,234.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="If names come out garbled.")] = None,
    columns: Annotated[
        str | None, typer.Option(help="Names for a file without a header row, as Date,Level,P1.")
    ] = None,
) -> None:
    """Inspect monitoring files and write a study file for them."""
    from pydantic import ValidationError

    from objectives.errors import InputError
    from objectives.reading.data_settings import FileForm
    from optsvc.drafting.draft import draft_study

    try:
        form = FileForm(
            date=date,
            date_format=date_format,
            sheets=tuple(sheet or ()),
            encoding=encoding,
            decimal=None if decimal_comma is None else "," if decimal_comma else ".",
            day_first=day_first,
            year_first=year_first,
            columns=tuple(name.strip() for name in columns.split(",")) if columns else (),
        )
    except ValidationError as error:
        raise InputError(str(error.errors()[0]["ctx"]["error"])) from None
    draft_study(files, form, out, force)
