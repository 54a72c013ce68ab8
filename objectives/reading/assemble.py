"""Files to a record."""

from pathlib import Path

import pandas as pd

from objectives.errors import unknown
from objectives.reading.settings import DataSettings
from objectives.record import Record


def read_record(settings: DataSettings, folder: Path) -> tuple[Record, list[str]]:
    """The record, and notes for the user. File names are relative to `folder`."""
    tables = [
        pd.read_excel(path, engine="calamine") if path.suffix == ".xlsx" else pd.read_csv(path)
        for path in (folder / name for name in settings.files)
    ]
    table = pd.concat(t.set_index(pd.to_datetime(t[settings.date or "Date"])) for t in tables)
    roles = settings.roles
    names = [*roles.points, *roles.loads]
    for name in names:
        if name not in table:
            raise unknown("column", name, table.columns)
    table = table[names].groupby(level=0).mean().asfreq("D")
    loads = table[list(roles.loads)]
    notes = [f"{name}: {n} days bridged." for name, n in loads.isna().sum().items() if n]
    loads = loads.fillna(dict.fromkeys(roles.rainfall, 0)).interpolate(limit_direction="both")
    start = table.index[0].to_datetime64().astype("datetime64[D]")
    readings = table[list(roles.points)].to_numpy(float, copy=True)
    return Record(start, loads.to_numpy(float, copy=True), readings, roles, settings.unit), notes
