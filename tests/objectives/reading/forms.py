"""One table of dates, loads and readings, saved in each of the ways that it may arrive."""

import numpy as np
import pandas as pd

from objectives.reading import DataSettings, read_record

ROLES = {"points": ["P1", "P2"], "level": "Level", "temperatures": "Air", "rainfall": "Rain"}
FORMS = {}


def synthetic_table(days=200):
    """Daily loads and weekly readings. P1 has three decimals, like a number with thousands."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Date": pd.date_range("1999-10-20", periods=days),
            "Level": (2490 + random.normal(0, 0.4, days).cumsum()).round(2),
            "Air": (10 * np.sin(np.arange(days) / 58) + random.normal(0, 2, days)).round(1),
            "Rain": (random.gamma(2, 3, days) * (random.random(days) > 0.6)).round(1),
            "P1": random.normal(0, 5, days).round(3),
            "P2": random.normal(3, 1, days).round(2),
        }
    )
    table.loc[(table.index % 7 != 3) | (table.index < 20), ["P1", "P2"]] = np.nan
    return table


def read(folder, content, name="dam.csv", **settings):
    """The record and the joined notes of a table or a text, under the synthetic table's roles."""
    text = content if isinstance(content, str) else csv(content)
    (folder / name).write_text(text, encoding="utf-8")
    record, notes = read_record(DataSettings(**{"files": name, **ROLES, **settings}), folder)
    return record, "\n".join(notes)


def csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def dated(table, pattern):
    return table.assign(Date=table.Date.dt.strftime(pattern))


def split(table, points):
    return table.drop(columns=points), table[["Date", *points]].dropna(how="all", subset=points)


def long(table):
    return table.melt("Date", var_name="Instrument", value_name="Value").dropna()


def form(write):
    """`write(table, points, folder)` returns the settings that its files need."""
    FORMS[write.__name__] = write
    return write


def text_form(name, text_of, encoding="utf-8", file="dam.csv"):
    def write(table, points, folder):
        (folder / file).write_bytes(text_of(table).encode(encoding))
        return {"files": file}

    FORMS[name] = write


def with_units(table, title=""):
    header, body = csv(table, sep=";").split("\n", 1)
    units = ["" if name == "Date" else "°C" if name in ("Air", "Ta") else "-" for name in table]
    return f"{title}{header}\n{';'.join(units)}\n{body}"


def with_thousands(table):
    def german(value):
        return "" if pd.isna(value) else f"{value:,}".translate(str.maketrans(",.", ".,"))

    return csv(table.set_index("Date").map(german).reset_index(), sep=";")


TITLE = "Barrage de l'Écluse, auscultation\nExporté le;2024-01-05;12\n\n"
for name, text_of in {
    "csv": csv,
    "semicolons": lambda t: csv(t, sep=";"),
    "decimal_commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted_decimal_commas": lambda t: csv(t, decimal=",", quoting=1),
    "thousands": with_thousands,
    "spaces": lambda t: csv(t, sep=" ", na_rep="NaN"),
    "single_spaces_with_blanks": lambda t: csv(t, sep=" "),
    "aligned_with_blanks": lambda t: (
        t.astype(str).fillna("").replace("nan", "").to_string(index=False)
    ),
    "windows_line_ends": lambda t: csv(t).replace("\n", "\r\n") + "\x1a",
    "titles": lambda t: TITLE + csv(t, sep=";"),
    "units_row": with_units,
    "footers": lambda t: csv(t) + "\nMean,1.5,2.5\nChecked on 2024-01-05 by the operator\n",
    "empty_rows": lambda t: csv(t).replace("1\n", "1\n\n,,,\n"),
    "trimmed_rows": lambda t: "\n".join(line.rstrip(",") for line in csv(t).split("\n")),
    "repeated_header": lambda t: csv(t[:50]) + csv(t[50:]),
    "case_and_spaces": lambda t: csv(
        t.rename(columns=lambda c: f" {c.upper()} ".replace("_", " "))
    ),
    "shuffled": lambda t: csv(t.sample(frac=1, random_state=0)[t.columns[::-1]]),
    "repeated_dates": lambda t: csv(pd.concat([t, t[::3]])),
    "named_blanks": lambda t: csv(t, na_rep="#N/A"),
    "sentinel_-9999": lambda t: csv(t, na_rep="-9999"),
    "sentinel_1000000": lambda t: csv(t, na_rep="1000000.0"),
    "long": lambda t: csv(long(t)),
    "dates_compact": lambda t: csv(dated(t, "%Y%m%d")),
    "dates_dotted": lambda t: csv(dated(t, "%d.%m.%Y")),
    "dates_american": lambda t: csv(dated(t, "%m/%d/%y 12:00 AM")),
    "dates_named": lambda t: csv(dated(t, "%d-%b-%Y")),
    "dates_with_zone": lambda t: csv(dated(t, "%Y-%m-%dT00:30:00+08:00")),
    "dates_serial": lambda t: csv(t.assign(Date=(t.Date - pd.Timestamp("1899-12-30")).dt.days)),
    "dates_in_three_columns": lambda t: csv(
        t.assign(Year=t.Date.dt.year, Month=t.Date.dt.month, Day=t.Date.dt.day).drop(columns="Date")
    ),
}.items():
    text_form(name, text_of)
text_form("tsv", lambda t: csv(t, sep="\t"), file="dam.tsv")
text_form("text_called_xls", lambda t: csv(t, sep="\t"), file="dam.xls")
text_form("bom", csv, "utf-8-sig")
text_form("utf16", lambda t: csv(t, sep="\t"), "utf-16", "dam.txt")
text_form("windows_1252", lambda t: with_units(t, TITLE), "cp1252")
text_form("chinese", lambda t: "大坝监测数据\n" + csv(dated(t, "%Y年%m月%d日")), "gbk")


@form
def sheets_by_name(table, points, folder):
    loads, readings = split(table, points)
    with pd.ExcelWriter(folder / "dam.xlsx") as book:
        readings.assign(**{points[0]: 1.0}).to_excel(book, sheet_name="Draft", index=False)
        loads.to_excel(book, sheet_name="Loads", index=False, startrow=2, startcol=1)
        readings.to_excel(book, sheet_name="Pendulums", index=False)
    return {"files": "dam.xlsx", "sheets": ["loads", "Pendulums"]}


@form
def two_files(table, points, folder):
    loads, readings = split(table, points)
    dated(loads, "%d.%m.%Y").to_csv(folder / "loads.csv", sep=";", decimal=",", index=False)
    long(readings).rename(columns={"Date": "Read on"}).to_excel(folder / "read.xlsx", index=False)
    return {"files": ["loads.csv", "read.xlsx"]}


@form
def overlapping_files(table, points, folder):
    table[:120].to_csv(folder / "a.csv", index=False)
    table[100:].to_csv(folder / "b.csv", index=False)
    return {"files": ["b.csv", "a.csv"]}


@form
def logger_without_header(table, points, folder):
    dated(table, "%Y-%m-%d 06:00:00").to_csv(folder / "dam.dat", index=False, header=False)
    return {"files": "dam.dat", "columns": list(table)}


@form
def hourly_loads(table, points, folder):
    loads, readings = split(table, points)
    hours = loads.loc[loads.index.repeat(24)].reset_index(drop=True)
    hour = hours.index % 24
    hours["Date"] += pd.to_timedelta(hour, "h")
    for name in loads.columns[1:]:
        swing = np.where(hour % 2, 0.5, -0.5)
        hours[name] = hours[name] * (hour < 4) / 4 if "Rain" in name else hours[name] + swing
    hours.to_csv(folder / "loads.csv", index=False)
    readings.to_csv(folder / "readings.csv", index=False)
    return {"files": ["loads.csv", "readings.csv"]}
