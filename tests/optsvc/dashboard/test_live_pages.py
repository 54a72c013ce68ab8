import math
import re
import shutil
from urllib.error import HTTPError

import numpy as np
import pytest
from optuna.trial import TrialState

from optsvc.api.running import submit
from optsvc.comparison.designs import sampler_runs
from optsvc.comparison.runs import Comparison
from optsvc.dashboard.chart import Chart
from optsvc.dashboard.live_curves import LiveCurves, SamplerCurve, comparisons_among
from optsvc.events import Reporter
from optsvc.storage.store import Store, blank_trial
from tests.optsvc.cli import wait_for
from tests.optsvc.dashboard.serving import text_at, visited
from tests.optsvc.studies import open_study, result, stock, take, user_study, work

MEDIANS = """
    return Object.fromEntries([...document.querySelectorAll("g[data-sampler]")].map(g => [
        g.dataset.sampler, [getComputedStyle(g).stroke, g.querySelector(".median").getBBox().width]
    ]))
"""
LINKS = "return [...document.links].map(link => link.pathname + link.search)"


def score(db, study, *values):
    for value in values:
        lease = take(db, study, "a worker")
        db.finish(lease, result(lease, value))


def test_chromium_sees_a_comparisons_curves_advance(db, tmp_path, page):
    problems = sampler_runs(user_study(tmp_path, trials=8), ["sao", "pso"], 3)
    runs = submit(db, problems, Reporter())
    for place, run in enumerate(runs):
        score(db, run, 9000 + place, 1000 + place)
    with visited(page, db) as origin:
        page.open(origin)
        early = page.run(MEDIANS)
        assert len({colour for colour, _ in early.values()}) == len(early) == 3
        assert page.run("return document.querySelector('svg').clientWidth") > 600
        page.run("document.querySelector('tr[data-sampler=pso] button').click()")
        for place, run in enumerate(runs):
            score(db, run, 100 + place, 10 + place, 50, 1 + place)
        wait_for(lambda: "54 of 72 evaluations" in page.text)
        for name, (colour, width) in page.run(MEDIANS).items():
            assert (colour, width) == (early[name][0], pytest.approx(5 * early[name][1], 0.01))
        assert re.search(r"sao\s+4\s+6\s+3 of 3", page.text) and "log scale" in page.text
        assert page.run("return document.querySelector('.band.picked').getBBox().height") > 5
        page.check_reads_on_a_phone()
        page.driver.find_element("css selector", "h3 a").click()
        assert {f"/dashboard/studies/{run.study_id}" for run in runs} <= set(page.run(LINKS))
        page.check_reads_on_a_phone()
        assert all(url.startswith(origin) for url in page.requests())
        assert page.console_errors() == []


def test_the_cluster_page_shows_users_text_as_text(db, tmp_path, page):
    name, reason = "<img src=x>" + "long_" * 20, "<script>alert(1)</script> \udcff"
    study = open_study(db, user_study(tmp_path))
    db.rename(study, name)
    for _ in range(2):
        lease = take(db, study, "a worker")
        failed = blank_trial(lease.trial_id, lease.number, TrialState.FAIL)
        failed.user_attrs["failure"] = reason
        db.finish(lease, failed)
    db.beat([("busy", 4711, "cuda:1")])
    take(db, study, "busy")
    db.record_incident("other", "stood down", "<b>no torch</b>")
    two = open_study(db, user_study(tmp_path, direction=["minimize", "maximize"], seed=1))
    lease = take(db, two, "a worker")
    trial = result(lease, 0)
    trial.values = [1, 2]
    db.finish(lease, trial)
    with visited(page, db) as origin:
        page.open(origin)
        for expected in name, reason[:-1], "2 trials", "4711", "<b>no torch</b>", "Pareto front":
            assert expected in page.text
        assert "Read-only" in page.text and page.console_errors() == []
        trials = {f"/dashboard/studies/{study.study_id}/trials?numbers={n}" for n in (1, 2)}
        assert trials <= set(page.run(LINKS))
        page.check_reads_on_a_phone()
        assert "Pareto front" not in text_at(f"{origin}/?find=LONG_")


def test_the_live_curves_end_as_the_reports_and_read_only_what_has_moved(db, tmp_path, monkeypatch):
    body = """
    x = trial.suggest_float("x", -1, 1)
    trial.set_constraint("positive", -x)
    return 1 / 0 if trial.number == 1 else float("-inf") if trial.number == 2 else x
    """
    file = user_study(tmp_path, body, trials=6)
    runs = submit(db, problems := sampler_runs(file, ["sao"], 3), Reporter())
    work(db, file.code)
    foreign = stock(db, runs[0].name)
    foreign.tell(foreign.ask(), -5)
    report, [comparison] = Comparison.load(db, problems), comparisons_among(db.progress())
    live = LiveCurves(db)
    for _ in range(2):
        for curve in live.of(comparison):
            merits = np.array([run.merit(curve.counts) for run in report.runs[curve.sampler]])
            np.testing.assert_array_equal(curve.bands, report.quartiles(merits))
            assert (curve.included, curve.counts[-1]) == (3, 6) and curve.bands[1, -1] >= 0
        monkeypatch.setattr(db, "outlines", None)


def test_a_run_that_is_behind_is_left_out_of_the_median(sqlite, tmp_path):
    runs = submit(sqlite, sampler_runs(user_study(tmp_path, trials=4), ["sao"], 2), Reporter())
    score(sqlite, runs[0], 4, 3, 2, 1)
    score(sqlite, runs[2], 100)
    sao, random = LiveCurves(sqlite).of(*comparisons_among(sqlite.progress()))
    assert (sao.included, list(sao.bands[1]), sao.behind[0][1][0]) == (1, [4, 3, 2, 1], 100)
    assert random.included == 0


@pytest.mark.parametrize(
    "values", [[0, 0], [5, -3], [1.7e308, 1e-300], [1e9 + 1, 1e9], [math.nan, 2], [40, 1], [1, 0]]
)
def test_any_values_get_a_scale(values):
    curve = SamplerCurve("sao", 1, 1, np.array([1, 2]), np.array([values] * 3, float), [])
    chart = Chart([curve], -1, 2, whole=True)
    places, labels = zip(*chart.y_ticks, strict=True)
    assert len(set(labels)) == len(labels) >= 3 and 0 <= min(places) <= max(places) <= 100
    assert re.fullmatch(r"M[-\d., ]+", chart.traces[0].median)


def test_it_waits_for_a_file_and_follows_one_that_is_made_anew(tmp_path, page):
    path = tmp_path / "runs/studies.db"
    with visited(page, path) as origin:
        page.open(origin)
        assert "Waiting for a study" in page.text and not path.parent.exists()
        first = open_study(Store(str(path), create=True), user_study(tmp_path))
        wait_for(lambda: first.name in page.text)
        shutil.rmtree(path.parent)
        assert "Waiting for a study" in text_at(f"{origin}/dashboard")
        second = open_study(Store(str(path), create=True), user_study(tmp_path, seed=1))
        assert second.name in (text := text_at(origin)) and first.name not in text


def test_an_outage_is_said_and_outlasted(postgres, tmp_path, page):
    db = Store(postgres.new_database(), create=True)
    with visited(page, db) as origin:
        page.open(origin)
        assert "Waiting for a study" in page.text
        postgres.stop()
        try:
            wait_for(lambda: "does not answer. This page is from" in page.text)
            with pytest.raises(HTTPError, match="503"):
                text_at(f"{origin}/api/studies/1")
        finally:
            postgres.start()
        study = open_study(db, user_study(tmp_path))
        wait_for(lambda: study.name in page.text and "does not answer" not in page.text)
