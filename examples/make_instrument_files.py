"""Write a simulated dam as an owner keeps it: a file for each instrument, with all their troubles.

    python examples/make_instrument_files.py dam --instruments 150

`dam/history` holds ten years, `dam/month` the month that follows, and `dam/truth.csv` what is
wrong with each instrument. In that month three pendulums move together, and one piezometer jumps.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.lags import smooth
from objectives.record import YEAR
from objectives.simulation import FULL_LEVEL, LOWEST_LEVEL, simulate_dam

MONTH = 31
KINDS = {  # the start of the file's name: its heading, and the days between readings
    "PL": ("Radial displacement (mm)", (1, 1, 7)),
    "PZ": ("Piezometric level (m)", (1, 7, 7)),
    "JM": ("Joint opening (mm)", (1, 7, 30)),
    "UP": ("Uplift pressure (kPa)", (1, 14)),
    "WR": ("Seepage (L/s)", (1, 7)),
    "LV": ("Settlement (mm)", (30, 91)),
}
TROUBLES = {  # and the share of the instruments that have each
    "empty": 0.02,
    "header only": 0.02,
    "constant": 0.02,
    "late": 0.06,
    "brand new": 0.02,
    "dead": 0.06,
    "spiky": 0.08,
    "gross errors": 0.02,
    "re-zeroed": 0.08,
}


def clean_readings(kind, displacement, fill, rain, rng):
    """Daily, and the size of their noise."""
    delayed = smooth(fill, rng.uniform(2, 40), before=fill[0])
    years, size = np.arange(len(fill)) / YEAR, rng.uniform(0.5, 2)
    usual = (displacement - np.nanmean(displacement)) / np.nanstd(displacement)
    values, noise = {
        "PL": (8 * size * usual, 0.15 * size),
        "PZ": (1040 + 20 * size * delayed, 0.1 * size),
        "JM": (1.5 - 0.4 * size * usual, 0.015 * size),
        "UP": (150 + 250 * size * delayed, 1.5 * size),
        "WR": (size * (0.3 + 3 * delayed**2 + 0.08 * smooth(rain, 5)), 0.04 * size),
        "LV": (size * (6 * np.log1p(years) + usual), 0.2 * size),
    }[kind]
    wander = smooth(rng.normal(size=len(fill)), 25) * np.sqrt(50)
    return values + noise * (rng.normal(size=len(fill)) + 0.6 * wander), noise


def troubled(readings, trouble, history_days, rng):
    """`readings` is indexed by the day's number."""
    days, spread = readings.index, readings.std()
    share = {"spiky": 0.01, "gross errors": 0.3}.get(trouble, 0)
    is_wrong = (rng.random(len(days)) < share) & (days < history_days)
    readings = readings + is_wrong * spread * rng.uniform(2, 40, len(days)) * rng.choice([-1, 1])
    match trouble:
        case "empty" | "header only":
            return readings[:0]
        case "constant":
            return readings * 0 + round(readings.iloc[0])
        case "late":
            return readings[days > rng.uniform(0.55, 0.88) * history_days]
        case "brand new":
            return readings[days > history_days - 20]
        case "dead":
            return readings[days < rng.uniform(0.2, 0.9) * history_days]
        case "re-zeroed":
            return readings - (days > rng.uniform(0.2, 0.7) * history_days) * 1.5 * spread
    return readings


def write_dam(folder: Path, instruments: int = 150, seed: int = 0, years: float = 10):
    """Returns the table of truth.csv."""
    rng, history_days = np.random.default_rng(seed), round(years * YEAR)
    dam = simulate_dam(seed, (history_days + MONTH) / YEAR, instruments, 2, noise=0)
    level, _, air, concrete, rain = dam.loads.T
    fill = (level - LOWEST_LEVEL) / (FULL_LEVEL - LOWEST_LEVEL)
    weather = {"Air temperature (°C)": air, "Concrete temperature (°C)": concrete}
    tables = {
        "reservoir": pd.DataFrame({"Reservoir level (m)": level}),
        "weather": pd.DataFrame(weather | {"Rainfall (mm)": rain}),
    }
    troubles = [name for name, share in TROUBLES.items() for _ in range(round(share * instruments))]
    troubles = rng.permutation(troubles + [""] * (instruments - len(troubles)))
    truth, to_move = [], {"PL": 3, "PZ": 1}
    for number, trouble in enumerate(troubles):
        kind = list(KINDS)[number % len(KINDS)]
        (heading, intervals), name = KINDS[kind], f"{kind}-{number // len(KINDS) + 1:02}"
        values, noise = clean_readings(kind, dam.readings[:, number], fill, rain, rng)
        interval = rng.choice(intervals)
        readings = pd.Series(values)[rng.integers(interval) :: interval].dropna()
        is_read_last = readings.index[-1] >= history_days + MONTH - 7
        if moves := not trouble and is_read_last and to_move.get(kind, 0) > 0:
            to_move[kind] -= 1
            readings.loc[history_days + (18 if kind == "PL" else 2) :] += 25 * noise
        tables[name] = troubled(readings, trouble, history_days, rng).round(3).to_frame(heading)
        truth.append({"point": name, "interval": interval, "trouble": trouble, "moves": moves})
    empty = {each["point"] for each in truth if each["trouble"] == "empty"}
    for part in "history", "month":
        (folder / part).mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            rows = table[(table.index < history_days) == (part == "history")]
            text = rows.set_axis(dam.dates[rows.index]).to_csv(index_label="Date")
            (folder / part / f"{name}.csv").write_text(text * (name not in empty), "utf-8")
    pd.DataFrame(truth).to_csv(folder / "truth.csv", index=False)
    return pd.DataFrame(truth).set_index("point")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--instruments", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--years", type=float, default=10)
    write_dam(**vars(parser.parse_args()))
