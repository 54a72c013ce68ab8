"""A check of a whole dam, in which some instruments have no model."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from objectives.errors import InputError
from objectives.monitoring import check
from optsvc.cli import app
from optsvc.reports.check import write_check_report
from optsvc.reports.check_summary import summary
from tests.objectives.monitoring.dam import declared
from tests.objectives.monitoring.test_whole_dam import SOUND, frame, outcome

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
READ_WITHOUT_MODEL = ["new", "stuck", "garbled"]


def month():
    return frame("2014-01-01", "2014-02-10")


def model(**tables):
    return declared(outcome().forecaster, **tables)


def found(table, **tables):
    return {finding.point: finding for finding in check(model(**tables), table).findings}


@cache
def eventful():
    table = month()
    table.loc["2014-01-25":, ["P1", "P2", "P3"]] += 25
    table.loc["2014-01-05":, "P4"] += 25
    return check(model(stuck={"limits": {"warning": {"above": 3.5}}}), table)


def test_points_without_a_model_are_named_with_the_reason_and_never_normal():
    result = check(model(), month())
    findings = {finding.point: finding for finding in result.findings}
    for point, reason in result.model.left_out.items():
        assert findings[point].status == "no model" and reason in findings[point].text
        assert findings[point].doubtful == (point in READ_WITHOUT_MODEL)
        assert point in summary(result) and reason in summary(result)
    assert set(result.readings.query("point in @READ_WITHOUT_MODEL")["status"]) == {"no model"}
    assert result.undecided and findings["dying"].status == "retired"


def test_limits_or_retirement_settle_a_point_without_a_model():
    limits = {"limits": {"alarm": {"above": 1e4}}}
    findings = found(month(), new=limits, stuck={"retired": True}, garbled=limits)
    assert not any(findings[point].needs_attention for point in READ_WITHOUT_MODEL)
    assert {findings[point].status for point in READ_WITHOUT_MODEL} == {"no model"}
    assert "retired, but has been read" in findings["stuck"].text


def test_a_point_without_a_model_that_falls_silent_is_overdue():
    finding = found(month().drop(columns="new"))["new"]
    assert (finding.status, finding.doubtful) == ("no readings", True)


def test_a_first_reading_is_neither_overdue_nor_judged_by_a_rate():
    table = month()
    table.loc["2014-01-03", "empty"] = 1
    finding = found(table, empty={"limits": {"alarm": {"rate": 5}}})["empty"]
    assert finding.doubtful and "is not judged" in finding.text and "Not read" not in finding.text


def test_a_retired_point_is_judged_when_it_is_read_again():
    table = month().drop(columns="P2")
    table["P1"] += 25
    table.loc["2014-01-20", "dying"] = 900
    findings = found(table, P1={"retired": True}, P2={"retired": True})
    assert [findings[p].status for p in ("P1", "P2", "dying")] == ["alert", "retired", "alert"]


@pytest.mark.parametrize("points", [["new"], ["late"], ["P1"], []])
def test_any_one_reading_can_be_checked_and_reported(points, tmp_path):
    table = month()
    table = table.assign(**dict.fromkeys(model().whole_record.roles.points, np.nan))
    table.loc["2014-01-20", points] = 1.0
    result = check(model(), table)
    assert result.readings["point"].tolist() == points and result.undecided
    assert len(summary(result).splitlines()) <= 30
    if points == ["new"]:
        write_check_report(tmp_path, result, "")


def test_files_that_end_before_a_point_was_installed_can_be_checked():
    result = check(model(), frame("2012-08-01", "2012-08-31"))
    (late,) = (finding for finding in result.findings if finding.point == "late")
    assert (late.status, late.doubtful) == ("no readings", False)


def test_each_alert_says_which_others_moved_with_it():
    findings = {finding.point: finding for finding in eventful().findings}
    for point in "P1", "P2", "P3":
        assert {point, *findings[point].company.moved} == {"P1", "P2", "P3"}
    assert (findings["P4"].company.verdict, findings["P4"].tier) == ("alone", "alarm")
    assert findings["stuck"].company.verdict == "cannot tell"
    lines = summary(eventful()).splitlines()
    assert len(lines) < 16 and lines[1].startswith("18 points: 4 alarm, 1 warning")
    assert "above its warning limit of 3.5 mm" in summary(eventful())


def test_the_report_leads_with_what_needs_attention_and_pictures_every_point(tmp_path, opened):
    write_check_report(tmp_path, eventful(), "", plotted=["P9"])
    text = opened(tmp_path)
    for part in "What needs attention", "stuck", "All instruments", "The other points", "P10":
        text = text[text.index(part) :]
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert html.count('class="strip"') >= len(SOUND) + 5 and 'class="limit"' in html
    assert (tmp_path / "figures/point-9.pdf").exists()
    status = pd.read_csv(tmp_path / "tables/status.csv", index_col="Point")
    assert len(status) == 18 and status.loc["P4", "Others"] == "alone"
    assert set(status.loc["P1", "Moved with"].split("; ")) == {"P2", "P3"}


def test_an_unreadable_point_is_an_error_after_the_others_are_judged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model().save("model")
    table = month().assign(P5="see field book")
    table.to_csv("month.csv")
    command = ["check", "model", "month.csv", "--out", "out"]
    result = CliRunner().invoke(app, command)
    assert isinstance(result.exception, InputError) and "field book" in str(result.exception)
    assert "Cannot read P5." in result.output
    assert set(pd.read_csv("out/readings.csv")["point"]) >= set(SOUND) - {"P5"}
    table.assign(P1=table["P1"] + 25).to_csv("month.csv")
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 3 and "field book" in result.output
