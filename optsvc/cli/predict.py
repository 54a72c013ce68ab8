"""`optsvc predict`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import optsvc
from optsvc.cli.model_options import DayFirst, Files, From, Level, ModelFolder
from optsvc.cli.options import Plugins


def predict(
    model_folder: ModelFolder,
    files: Files,
    start: From = None,
    level: Level = 0.95,
    day_first: DayFirst = None,
    plugin: Plugins = None,
    out: Annotated[
        Path | None, Option(help="A .csv file, or a folder; one beside the model if unset.")
    ] = None,
) -> None:
    """Forecast with bands from a saved model and new files or a scenario of loads."""
    from objectives import monitoring
    from optsvc.display.console import say
    from optsvc.results.csv_files import with_units, write_csv
    from optsvc.results.destinations import beside, check_is_folder, check_replaceable, name_of

    model = optsvc.load_model(model_folder, plugin)
    days = monitoring.predict(
        model, *files, start=start, level=level, day_first=day_first, notify=say
    )
    path = out or beside(model_folder, f"predict-{name_of(files[-1])}")
    if path.suffix.lower() != ".csv":
        check_is_folder(path, "a .csv file or a folder")
        path /= "predictions.csv"
    check_replaceable(path, list(days), files)
    write_csv(with_units(days, model.record), path)
    first, last = days["date"].iloc[[0, -1]]
    say(
        f"Predictions from {first:%Y-%m-%d} to {last:%Y-%m-%d}, with {level * 100:g}% bands: {path}"
    )
