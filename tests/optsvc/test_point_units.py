"""A simulated study of a pendulum and a weir, through the commands."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optsvc import evaluate
from tests.optsvc.cli import optsvc

QUICKLY = ("dam.toml", "--trials", 1, "--workers", 1, "--out", "out")


def write_study(folder, dam, points):
    columns = {"Level": dam.loads[:, 0], **dict(zip(points, dam.readings.T, strict=False))}
    pd.DataFrame(columns, dam.dates.rename("Date")).to_csv(folder / "dam.csv")
    study = f'[data]\nfiles = "dam.csv"\nlevel = "Level"\npoints = {json.dumps(points)}\n'
    (folder / "dam.toml").write_text(study + '[search]\nmodel = "hst"\n', encoding="utf-8")


def test_the_seepage_case_gives_each_point_its_own_unit(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "cases/seepage", tmp_path, dirs_exist_ok=True)
    said = optsvc("tune", "study.toml", "--model", "hstt", *QUICKLY[1:], cwd=tmp_path).stdout
    assert "in mm" not in said
    result = json.loads((tmp_path / "out/result.json").read_bytes())
    assert (result["unit"], result["units"]) == (None, {"P1": "mm", "Weir (L/min)": "L/min"})
    assert result["test_r2"] == pytest.approx(np.mean([x["r2"] for x in result["points"].values()]))
    scores = pd.read_csv(tmp_path / "out/tables/scores.csv")
    assert dict(zip(scores["Point"], scores["Unit"], strict=True)) == result["units"]
    days = pd.read_csv(tmp_path / "out/predictions.csv")
    assert dict(zip(days["point"], days["unit"], strict=True)) == result["units"]
    assert days.loc[days["unit"] == "L/min", "lower"].min() == 0
    assert "Reading (L/min)" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    optsvc("check", "out/model", "dam.csv", "--out", "checked", cwd=tmp_path, check=4)
    judged = pd.read_csv(tmp_path / "checked/readings.csv")
    assert dict(zip(judged["point"], judged["unit"], strict=True)) == result["units"]


def test_no_comparison_of_models_depends_on_a_unit(small_dam, tmp_path):
    """The second point is also re-zeroed in the test period, so that some readings go unscored."""
    day, results = small_dam.dates[-100], []
    for unit, factor in ("m", 1), ("cm", 100):
        columns = {"Level": small_dam.loads[:, 0], "P1": small_dam.readings[:, 0]}
        columns["P2"] = factor * (small_dam.readings[:, 1] + 9 * (small_dam.dates >= day))
        pd.DataFrame(columns, small_dam.dates.rename("Date")).to_csv(tmp_path / "dam.csv")
        data = {"files": tmp_path / "dam.csv", "level": "Level", "points": ["P1", "P2"]}
        data["point"] = {"P2": {"unit": unit, "events": {"date": day.date()}}}
        where = {"name": unit, "storage": tmp_path / "runs.db", "out": tmp_path / unit}
        results.append(evaluate({"data": data}, models="hst", trials=1, workers=1, **where))
    for column in "Test R²", "Test RMSE":
        np.testing.assert_allclose(*(result.summary[column] for result in results), rtol=1e-3)
    assert results[0].summary["Test R²"].max() > 0.9


def test_an_evaluation_counts_the_points_won_and_names_those_set_aside(small_dam, tmp_path):
    points = dict.fromkeys((f"P{number}" for number in range(10)), small_dam.readings[:, 0])
    points["Empty"] = np.nan
    columns = {"Level": small_dam.loads[:, 0]} | points
    pd.DataFrame(columns, small_dam.dates.rename("Date")).to_csv(tmp_path / "dam.csv")
    data = {"files": tmp_path / "dam.csv", "level": "Level", "points": list(points)}
    where = {"storage": tmp_path / "runs.db", "out": tmp_path / "out"}
    told = " ".join(evaluate({"data": data}, "hst", trials=1, workers=1, **where).conclusion)
    assert "Of 10 points" in told and "persistence's at 10" in told
    assert "do not suit them: Empty." in told


@pytest.mark.parametrize("command", ["tune", "evaluate"])
def test_a_flow_of_unknown_unit_has_no_label(command, small_dam, tmp_path):
    write_study(tmp_path, small_dam, ["Seepage"])
    optsvc(command, *QUICKLY, cwd=tmp_path)
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "RMSE" in report
    assert "(mm" not in report
    assert " ()" not in report
