"""Write the spreadsheets of docs/walkthrough.md. All their values are simulated.

    python examples/make_spreadsheet.py [FOLDER]

dam.csv holds eight years of daily loads and weekly readings. Two monthly files follow it, in
which the crest pendulum slips in February, and a scenario of loads.
"""

import sys
from pathlib import Path

import pandas as pd

from objectives.simulation import simulate_dam

NAMES = {
    "upstream": "Reservoir level (m)",
    "T01": "Air temperature (°C)",
    "T02": "Concrete temperature (°C)",
    "rain": "Rainfall (mm)",
    "P1": "Crest pendulum (mm)",
    "P2": "Gallery pendulum (mm)",
}
SLIP_FROM, SLIP = "2016-02-05", 8.0


def main(folder: Path) -> None:
    record = simulate_dam(seed=0, years=8.6, points=2, thermometers=2, reading_interval=7)
    days = pd.Index(record.dates.date, name="Date")
    loads = pd.DataFrame(record.loads, days, record.roles.loads).drop(columns="downstream")
    table = loads.join(pd.DataFrame(record.readings, days, record.roles.points))
    table.loc[record.dates >= SLIP_FROM, "P1"] += SLIP
    table = table.rename(columns=NAMES).round(2)
    months = record.dates.strftime("%Y-%m")

    folder.mkdir(parents=True, exist_ok=True)
    table[months < "2016"].to_csv(folder / "dam.csv")
    for month in ("2016-01", "2016-02"):
        table[months == month].to_csv(folder / f"{month}.csv")
    scenario = table[(months >= "2016-03") & (months <= "2016-06")]
    scenario.iloc[:, : loads.shape[1]].to_csv(folder / "scenario.csv")
    print(f"Wrote dam.csv, 2016-01.csv, 2016-02.csv and scenario.csv to {folder.resolve()}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
