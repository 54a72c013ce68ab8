"""A simulated study of a pendulum and a weir, through the commands."""

import json

import pandas as pd
import pytest

from tests.optsvc.cli import optsvc

QUICKLY = ("dam.toml", "--trials", 1, "--workers", 1, "--out", "out")


def write_study(folder, dam, points):
    columns = {"Level": dam.loads[:, 0], **dict(zip(points, dam.readings.T, strict=False))}
    pd.DataFrame(columns, dam.dates.rename("Date")).to_csv(folder / "dam.csv")
    study = f'[data]\nfiles = "dam.csv"\nlevel = "Level"\npoints = {json.dumps(points)}\n'
    (folder / "dam.toml").write_text(study + '[search]\nmodel = "hst"\n', encoding="utf-8")


def test_tune_gives_each_point_its_own_unit(small_dam, tmp_path):
    write_study(tmp_path, small_dam, ["P1", "Weir (L/min)"])
    assert "in mm" not in optsvc("tune", *QUICKLY, cwd=tmp_path).stdout
    result = json.loads((tmp_path / "out/result.json").read_bytes())
    assert (result["unit"], result["units"]) == (None, {"P1": "mm", "Weir (L/min)": "L/min"})
    scores = pd.read_csv(tmp_path / "out/tables/scores.csv")
    assert dict(zip(scores["Point"], scores["Unit"], strict=True)) == result["units"]
    assert "Reading (L/min)" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["tune", "evaluate"])
def test_a_flow_of_unknown_unit_has_no_label(command, small_dam, tmp_path):
    write_study(tmp_path, small_dam, ["Seepage"])
    optsvc(command, *QUICKLY, cwd=tmp_path)
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "RMSE" in report
    assert "(mm" not in report
    assert " ()" not in report
