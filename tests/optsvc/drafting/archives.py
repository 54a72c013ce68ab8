"""Simulated dams as different owners keep them, with many files or sheets.

Each writer takes a folder, the readings and a stamp for its files' names. It returns the options
that `init` needs, the points with their units, and the loads.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from objectives.lags import smooth

DAYS = pd.date_range("2015-01-01", "2019-01-31", name="Date")
NEXT_MONTH = DAYS >= "2019-01-01"


def simulated(count: int) -> pd.DataFrame:
    """Loads, and weekly readings of about unit size in the columns 1 to `count`."""
    rng, season = np.random.default_rng(count), 2 * np.pi * DAYS.day_of_year.to_numpy() / 365
    level = 400 + 12 * np.sin(season + 1) + 40 * smooth(rng.normal(size=len(DAYS)), 60)
    air = 10 - 9 * np.cos(season) + rng.normal(0, 2, len(DAYS))
    rain = rng.exponential(5, len(DAYS)) * (rng.random(len(DAYS)) < 0.3)
    table = {"level": level, "air": air, "rain": rain}
    for i in range(1, count + 1):
        values = smooth(level - 400, rng.uniform(2, 30)) / 10 + rng.normal(0, 0.03, len(DAYS))
        table[i] = np.where(np.arange(len(DAYS)) % 7 == i % 7, values, np.nan)
    return pd.DataFrame(table, DAYS).round(3)


def _instruments(dam):
    return ((i, dam[i].dropna()) for i in dam.columns[3:])


def _inside(dam, i, days):
    """The temperature at an instrument."""
    return (8 + i % 5 + dam.air[days] / (2 + i % 3)).round(1)


def counted_rows(folder: Path, dam: pd.DataFrame, stamp: str):
    """No headers, a count line, a thermometer in each joint meter, and a file of loads with one."""
    loads = dam[["level", "air", "rain"]].set_axis(["Upstream", "Temprate", "Rainfall"], axis=1)
    loads.to_csv(folder / "environment.txt", date_format="%Y%m%d")
    points = {}
    for i, values in _instruments(dam):
        table = pd.DataFrame({"a": values + 2, "b": _inside(dam, i, values.index)}).round(3)
        table = table[:0] if i == 5 else table
        rows = table.to_csv(header=False, date_format="%Y%m%d")
        name = f"D{i % 4 + 3}J{i}"
        (folder / f"{name}.txt").write_text(f"{len(table):5},    3\n{rows}")
        points[name] = "mm"
    options = ["--columns", "Date,Opening,Temperature"]
    return options, points, ("Upstream", "Temprate", "Rainfall")


def long_names(folder: Path, dam: pd.DataFrame, stamp: str):
    """German exports, with the reservoir's level in every one and no file of its own."""
    style = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "index_label": "Datum"}
    weather = dam[["air", "rain"]].set_axis(["Temperatur [°C]", "Niederschlag [mm]"], axis=1)
    weather.to_csv(folder / f"Stausee_Nordtal_Export_Wetter_{stamp}.csv", **style)
    kinds = [
        ("Pegelrohr", "GW", "Wasserstand [m]", "m", 380),
        ("Sohlwasserdruck", "SD", "Messwert [kPa]", "kPa", 200),
        ("Sickerwasser", "SW", "Abfluss [l/s]", "l/s", 4),
        ("Fugenspalt", "F", "Messwert [mm]", "mm", 2),
    ]
    points = {}
    for i, values in _instruments(dam):
        kind, tag, heading, points[f"{kinds[i % 4][1]}-{i:03}"], base = kinds[i % 4]
        table = pd.DataFrame(
            {
                "Stauhöhe [m]": (dam.level[values.index] + 0.01 * (i % 3)).round(2),
                heading: (values + base).round(2),
                "Temperatur [°C]": _inside(dam, i, values.index),
                "Bemerkung": np.where(values.index.day == 9, "Nebel", ""),
            }
        )
        path = folder / f"Stausee_Nordtal_Export_{kind}_{tag}-{i:03}_{stamp}.csv"
        table.to_csv(path, **style)
        if i == 6:
            path.write_text("")
    return [], points, ("Stauhöhe [m]", "Wetter Temperatur", "Niederschlag [mm]")


def all_levels(folder: Path, dam: pd.DataFrame, stamp: str):
    """Every column is a `Level`. One stands above the reservoir, and one all but equals it."""
    dam.level.rename("Level").to_csv(folder / "gauge.csv")
    dam.air.rename("Value").to_csv(folder / "air temperature.csv")
    points = {}
    for i, values in _instruments(dam):
        values = {1: values * 3 + 440, 2: dam.level - 0.05}.get(i, values * 4 + 370)
        values.round(2).rename("Level").to_csv(folder / f"B{i}.csv")
        points[f"B{i}"] = "m"
    return [], points, ("gauge", "air temperature")


def workbook(folder: Path, dam: pd.DataFrame, stamp: str):
    """Chinese, with a sheet for each instrument, and two directions for each pendulum."""
    sheets = {"环境量": dam[["level", "air"]].set_axis(["水位(m)", "气温(℃)"], axis=1)}
    points = {}
    for i, values in _instruments(dam):
        if i % 3 == 0:
            sheets[f"PL{i}"] = pd.DataFrame({"径向(mm)": values * 5, "切向(mm)": -values})
            points |= {f"PL{i} 径向": "mm", f"PL{i} 切向": "mm"}
        else:
            name, heading = (f"UP{i}", "水位(m)") if i % 3 == 1 else (f"WE{i}", "流量(L/s)")
            sheets[name] = (values + (380 if i % 3 == 1 else 4)).to_frame(heading)
            points[name] = "m" if i % 3 == 1 else "L/s"
    with pd.ExcelWriter(folder / f"监测_{stamp}.xlsx") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index_label="日期")
    return [], points, ("环境量 水位", "气温(℃)")


ARCHIVES = {write.__name__: write for write in (counted_rows, long_names, all_levels, workbook)}
