"""Unicode is always read right, and a wrong guess at anything else does not go unnoticed."""

import numpy as np
import pytest

from objectives.errors import InputError
from objectives.reading import DataSettings, read_record
from tests.objectives.reading.forms import ROLES, csv, dated, long, synthetic_table

TABLE = synthetic_table()
LOADS = ["Level", "Air", "Rain"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
DETECTED = [
    ("cp1252", ["Niveau d’eau", "Température", "Précipitations"]),
    ("cp1252", ["Stauhöhe", "Luft °C", "Regen"]),
    ("gbk", ["上游水位", "气温", "降雨量"]),
]
TO_BE_STATED = [
    ("big5", ["上游水位", "氣溫", "降雨量"]),
    ("cp1251", ["Уровень", "Температура", "Осадки"]),
    ("cp932", ["貯水位", "気温", "雨量"]),
    ("cp1250", ["Výška přehrady", "Teplota", "Srážky"]),
]


def read(folder, text, codec, **settings):
    (folder / "dam.csv").write_bytes(text.encode(codec))
    return read_record(DataSettings(**{"files": "dam.csv", **ROLES, **settings}), folder)


def with_loads_named(names):
    roles = dict(zip(["level", "temperatures", "rainfall"], names, strict=True))
    return csv(TABLE.rename(columns=dict(zip(LOADS, names, strict=True)))), roles


@pytest.mark.parametrize(
    ("codec", "names"),
    DETECTED + [(codec, ["上游水位", "Température", "Осадки"]) for codec in UNICODE],
)
def test_names_survive_their_encoding(codec, names, tmp_path):
    text, roles = with_loads_named(names)
    record, notes = read(tmp_path, text, codec, **roles)
    np.testing.assert_array_equal(record.loads, TABLE[LOADS])
    assert not notes


@pytest.mark.parametrize("codec", UNICODE)
def test_unicode_is_read_right_however_late_it_shows(codec, tmp_path):
    table = TABLE.assign(Remark="as usual " * 200).astype({"P1": object})
    table.loc[len(table) - 1, "P1"] = "−1.5"
    assert read(tmp_path, csv(table), codec)[0].readings[-1, 0] == -1.5


@pytest.mark.parametrize(("codec", "names"), TO_BE_STATED)
def test_a_name_that_does_not_match_points_to_the_encoding(codec, names, tmp_path):
    text, roles = with_loads_named(names)
    with pytest.raises(InputError, match=r"unknown column .*dam.csv is read as .*`encoding`"):
        read(tmp_path, text, codec, **roles)
    record, _ = read(tmp_path, text, codec, **roles, file={"dam*": {"encoding": codec}})
    np.testing.assert_array_equal(record.loads, TABLE[LOADS])


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (csv(TABLE.rename(columns={"Air": "Air (℃)"})), "cp932"),
        (csv(dated(TABLE, "%Y年%m月%d日")), "big5"),
        (csv(TABLE, na_rep="缺"), "big5"),
    ],
    ids=["unit in a name", "dates", "no value"],
)
def test_other_garbled_text_points_to_the_encoding(text, codec, tmp_path):
    with pytest.raises(InputError, match="`encoding`"):
        read(tmp_path, text, codec)
    assert len(read(tmp_path, text, codec, encoding=codec)[0]) == len(TABLE)


def with_units_row(units):
    return csv(TABLE).replace("\n", f"\n{units}\n", 1)


@pytest.mark.parametrize("codec", ["gbk", "big5", "cp932", "cp949", "cp1253"])
@pytest.mark.parametrize(
    "text",
    [
        with_units_row(",m,,mm,μm,μm"),
        with_units_row(",,,,μm,μm"),
        csv(long(TABLE).assign(Unit=lambda t: t.Instrument.map({"P1": "μm"}))),
    ],
    ids=["row of units", "no other unit", "column of units"],
)
def test_micrometres_never_pass_for_millimetres(text, codec, tmp_path):
    with pytest.raises(InputError, match=r"in µm, but|unit of 'P1' cannot be read.*`encoding`"):
        read(tmp_path, text, codec)


def test_an_unknown_unit_that_is_read_right_is_no_fault(tmp_path):
    record, _ = read(tmp_path, with_units_row(",m ü. M.,°C,mm,mm,mm"), "cp1252")
    assert len(record) == len(TABLE)


def test_a_name_garbled_in_only_one_of_the_files_is_noted(tmp_path):
    table = TABLE.rename(columns={"P2": "Отвес"})
    (tmp_path / "early.csv").write_bytes(csv(table[:100]).encode())
    settings = {"files": ["early.csv", "dam.csv"], "points": ["P1", "Отвес"]}
    _, notes = read(tmp_path, csv(table[100:]), "cp1251", **settings)
    assert any("`encoding`" in note and "dam.csv" in note for note in notes)
