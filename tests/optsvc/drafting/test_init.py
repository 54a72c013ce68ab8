import tomllib

import numpy as np
import pandas as pd
import pytest

from objectives.errors import InputError
from optsvc.config.study_file import read_study
from tests.objectives.reading.forms import FORMS, ROLES, dated, read, synthetic_table

TABLE = synthetic_table(400).rename(columns={"Air": "Ta"})


def data_of(text):
    return tomllib.loads(text)["data"]


@pytest.mark.parametrize(
    "form",
    [
        *("csv", "long", "chinese", "windows_1252", "dates_in_three_columns", "sentinel_1000000"),
        *("sheets_by_name", "two_files", "overlapping_files", "logger_without_header"),
    ],
)
def test_the_study_it_writes_loads_the_clean_record(form, run, tmp_path):
    table = TABLE[["Date", "P1", "P2", "Level", "Ta", "Rain"]]
    expected, _ = read(tmp_path, table, "clean.csv", temperatures="Ta")
    needs = FORMS[form](table, ROLES["points"], tmp_path)
    options = [word for sheet in needs.get("sheets", ()) for word in ("--sheet", sheet)]
    options += ["--columns", ",".join(needs["columns"])] if "columns" in needs else []
    output, _ = run(*np.atleast_1d(needs["files"]), *options)
    record = read_study(tmp_path / "study.toml").record
    assert "Next: optsvc tune study.toml" in output
    np.testing.assert_array_equal(record.loads, expected.loads)
    order = np.argsort(record.roles.points)
    np.testing.assert_array_equal(record.readings[:, order], expected.readings)


def test_it_never_overwrites_unasked(run, tmp_path):
    (tmp_path / "study.toml").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match="--force"):
        run("dam.csv", table=TABLE)
    with pytest.raises(InputError, match=r"\.toml"):
        run("dam.csv", "--out", "dam.csv", "--force")
    assert (tmp_path / "study.toml").read_text(encoding="utf-8") == "mine"
    assert data_of(run("dam.csv", "--force")[1])["level"] == "Level"


def test_the_study_finds_its_files_from_another_folder(run, tmp_path):
    run("dam.csv", table=TABLE)
    run("dam.csv", "--out", "studies/first.toml")
    assert read_study(tmp_path / "studies/first.toml").data.files == ("../dam.csv",)


def test_roles_and_doubts(run):
    table = TABLE.rename(columns={"Level": "上游水位", "P1": "Upstream displacement (cm)"}).assign(
        **{
            "Tailwater": TABLE.Level - 90,
            "Piezometric level": TABLE.Level - 20,
            "Water temperature": TABLE.Ta.where(TABLE.index > 100),
            "K7": TABLE.P2,
            "Point 3": TABLE.P2.where(TABLE.index > 300),
            "Observer": "Bo",
        }
    )
    _, text = run("dam.csv", table=table)
    data = data_of(text)
    points = ["Upstream displacement (cm)", "P2", "K7", "Point 3", "Piezometric level"]
    assert sorted(data["points"]) == sorted(points)
    assert (data["level"], data["downstream_level"]) == ("上游水位", "Tailwater")
    assert (data["temperatures"], data["units"]["m"]) == (["Ta"], points[-1:])
    assert "'Water temperature': no values from" in text


def test_a_unit_does_not_hide_a_short_name(run):
    names = {"Level": "RWL (m a.s.l.)", "P1": "PL1 (cm)", "P2": "PL2 (cm)", "Ta": "Crest (ºC)"}
    _, text = run("dam.csv", table=TABLE.rename(columns=names))
    data = data_of(text)
    assert [data["level"], *data["points"], *data["temperatures"]] == list(names.values())
    assert "CHECK: " not in text


def test_millimetres_make_a_point_of_what_sounds_like_a_load(run):
    names = {"P1": "Temperature-corrected displacement (mm)", "P2": "Downstream (mm)", "Ta": "Air"}
    table = TABLE.rename(columns=names).assign(**{"Alarm limit (mm)": TABLE.P1 + 5})
    data = data_of(run("dam.csv", table=table)[1])
    assert (data["points"], data["temperatures"]) == ([names["P1"], names["P2"]], ["Air"])
    assert "downstream_level" not in data


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        *[("W1 (L/min)", "L/min"), ("P3 (l/s)", "l/s"), ("P3 (kPa)", "kPa"), ("Uplift", "?")],
        *[("Weir", ""), ("Upstream drain", ""), ("Anchor stress (kN)", "kN"), ("S1 (µε)", "µε")],
        *[("Inflow (m3/s)", None), ("Air pressure (hPa)", None), ("Humidity (%)", None)],
    ],
)
def test_a_flow_or_a_pressure_is_not_proposed_in_millimetres(name, unit, run, tmp_path):
    run("dam.csv", table=TABLE.assign(**{name: TABLE.P2 + 50}))
    record = read_study(tmp_path / "study.toml").record
    assert record.unit_of("P1") == "mm"
    assert (record.unit_of(name) if name in record.roles.points else None) == unit


def test_the_place_of_the_year_is_written_down(run, tmp_path):
    data = data_of(run("dam.csv", table=dated(TABLE, "%y/%m/%d"))[1])
    assert (data["year_first"], "day_first" in data) == (True, False)
    assert read_study(tmp_path / "study.toml").record.dates[0] == TABLE.Date[0]
    monthly = TABLE[:12].assign(Date=pd.date_range("2019-01-01", periods=12, freq="MS"))
    with pytest.raises(InputError, match="--year-first"):
        run("dam.csv", "--force", table=dated(monthly, "%y/%m/%d"))
    assert "2019-01-01 to 2019-12-01" in run("dam.csv", "--force", "--year-first")[0]


def test_the_decimal_comma_is_obeyed(run):
    table = pd.DataFrame({"Date": TABLE.Date, "Level": TABLE.index, "P1": "2.100"})
    table.loc[200:, "P1"] = "2.300"
    assert "2100 to 2300" in run("dam.csv", "--decimal-comma", table=table)[0]


def test_it_shows_codes_and_stray_text(run):
    table = TABLE.astype(object)
    table.loc[5, "Ta"], table.loc[6, "Level"] = "frozen", -9999
    output, text = run("dam.csv", table=table)
    assert "line 7, column 'Ta': 'frozen'" in output
    assert "-9999 at dam.csv, line 8" in output
    assert data_of(text)["missing"] == ["frozen"]
    assert "Next:" in output


def test_values_in_another_notation_are_not_declared_missing(run):
    table = TABLE.astype(object)
    table.loc[[24, 31], "P1"] = ["(1.5)", "(2.5)"]
    output, text = run("dam.csv", table=table)
    assert ("missing" in data_of(text), data_of(text)["points"]) == (False, ["P2"])
    assert "'P1': some values are not written as numbers: dam.csv, line 26" in output


def test_names_stay_text(run, tmp_path):
    name = 'Pendulum [red]"A"[/red] \\ #1 \x1b[2J'
    output, text = run("dam.csv", table=TABLE.rename(columns={"P1": name}))
    assert "\x1b" not in output + text
    assert read_study(tmp_path / "study.toml").record.roles.points[0] == name


def test_one_file_for_each_instrument(run, tmp_path):
    for point in ROLES["points"]:
        TABLE[["Date", point]].dropna().to_csv(
            f"{point}.csv", index=False, header=["Date", "Radial"]
        )
    run("dam.csv", "P1.csv", "P2.csv", table=TABLE.drop(columns=ROLES["points"]))
    record = read_study(tmp_path / "study.toml").record
    assert record.roles.points == ("P1", "P2")
    np.testing.assert_array_equal(record.readings, TABLE[ROLES["points"]])


def test_a_file_without_a_header_gets_names_to_replace(run, tmp_path):
    TABLE.to_csv("log.csv", index=False, header=False)
    _, text = run("log.csv")
    assert data_of(text)["columns"][:2] == ["log 1", "log 2"]
    roles = read_study(tmp_path / "study.toml").record.roles
    assert (roles.level, roles.rainfall) == ("log 2", ("log 4",))


def test_the_order_of_day_and_month_is_asked_for_or_written_down(run):
    monthly = TABLE[:12].assign(Date=pd.date_range("2001-01-01", periods=12, freq="MS"))
    with pytest.raises(InputError, match="--day-first"):
        run("dam.csv", table=dated(monthly, "%m/%d/%Y"))
    assert data_of(run("dam.csv", "--month-first")[1])["day_first"] is False
    assert data_of(run("dam.csv", "--force", table=dated(TABLE, "%d.%m.%Y"))[1])["day_first"]


def test_too_short_a_record_is_said_at_once(run):
    assert "readings in the training period" in run("dam.csv", table=TABLE[:90])[0]


def test_the_documented_table_of_a_point_can_be_added(run, tmp_path):
    _, text = run("dam.csv", table=TABLE.assign(PZ1=TABLE.Level - 20, PZ2=TABLE.Level / 2 + 190))
    study = tmp_path / "study.toml"
    text += '[data.point.pz1]\nretired = true\n[data.point.PZ2]\nunit = "ft"\n'
    study.write_text(text, "utf-8")
    one, other = map(read_study(study).data.of_point, ("PZ1", "PZ2"))
    assert (one.unit, one.retired, other.unit) == ("m", True, "ft")
    for old, new, message in (
        ("[data.point.PZ2]", "[data.point.pz1]", "has keys further up"),
        ("\nm = [", '\nm = ["PZ3", ', "lists 'PZ3', but `points` does not"),
        ("\nm = [", '\ncm = "PZ1"\nm = [', "under both cm and m"),
        ("\nm = [", "\nm = [1, ", "takes lines such as"),
    ):
        study.write_text(text.replace(old, new), "utf-8")
        with pytest.raises(InputError, match=message):
            read_study(study)


def test_the_real_files(run, real_data):
    output, text = run(real_data / "ThemeA_data_fmt03.xlsx")
    data = data_of(text)
    assert "Next:" in output
    record = read_study("study.toml").record
    assert {point: record.unit_of(point) for point in record.roles.points} == {
        **{"CB2_236_196": "mm", "CB3_195_161": "mm", "C4_C5": "mm"},
        **{"PZCB2": "m", "PZCB3": "m", "Seepage": ""},
    }
    assert text.count("CHECK: ") == text.count("no unit is stated") == 3
    assert (data["level"], data["temperatures"]) == ("Water_Level", ["Ta", "Tb"])
    output, text = run(real_data / "longyangxia-environment.csv", "--force")
    assert "line 2051, column 'Temprate'" in output
    assert "points = []  # CHECK" in text
