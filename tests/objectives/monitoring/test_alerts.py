import numpy as np
import pytest

from objectives.monitoring.alerts import ComparedReadings, judge


def judged(deviations, unprecedented=(), interval=7, **options):
    rows, deviations = np.arange(len(deviations)), np.array(deviations, float)
    excuses = np.where(np.isin(rows, unprecedented), "unprecedented", "")
    distances = {"far": np.abs(deviations)}
    readings = ComparedReadings(
        interval * rows, deviations, distances, excuses, np.abs(deviations) > 50
    )
    return judge(readings, **options)


def statuses(*arguments, **options):
    """One letter for each reading."""
    return "".join(each[0] for each in judged(*arguments, **options)[0])


@pytest.mark.parametrize(
    ("deviations", "unprecedented", "expected"),
    [
        ([0, 1, -1.1, 0, 2, 2, 0], [], "nnonoon"),
        ([2, 2, 2, 2, 0], [], "ooaan"),
        ([2, 2, -2, 2, 0], [], "oooon"),
        ([1.2, 1.2, 1.2, 2.4, 2], [], "ooooa"),
        ([0, 3, 0, -3], [], "nana"),
        ([0, 9, 9, 9, 9, 0], [1, 2, 3, 4], "nuuuun"),  # They start no alert,
        ([0, 99], [1], "na"),  # unless no loads explain them,
        ([9, 9, 2], [0, 1], "uuo"),  # nor help to start one,
        ([2, 2, 0, 2], [2], "ooua"),  # nor break a run,
        ([2, 2, 2, 2, 2, 0, 2], [3, 4, 5], "ooaaaua"),  # nor hide or clear an alert.
        ([], [], ""),
    ],
)
def test_far_readings_runs_and_unprecedented_loads(deviations, unprecedented, expected):
    assert statuses(deviations, unprecedented) == expected


def test_an_alert_is_a_warning_until_it_is_very_far():
    assert judged([0, 2, 3, -6])[2].tolist() == ["", "", "warning", "alarm"]


def test_a_run_of_daily_readings_must_last():
    assert statuses([2] * 14, interval=1) == "o" * 12 + "aa"


def test_a_run_of_a_given_length_needs_nothing_more():
    assert statuses([1.1, 0, 2], run=1) == "ana"
    assert statuses([1.1, -1.1] * 3, interval=1, run=5) == "ooooaa"


def test_an_offset_just_beyond_the_band_is_one_unbroken_alert():
    found = statuses(np.tile([1.2, 1.2, 1.2, 0.3], 3).tolist() + [1.1] * 30 + [0.6, 0.9] * 20)
    assert set(found[found.index("a") :]) == {"a"}


@pytest.mark.parametrize("interval", [1, 7, 30, 91])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_drift_is_seen_inside_the_band_at_any_cadence(interval, sign):
    found = statuses(sign * np.linspace(0, 0.95, 1460 // interval), interval=interval)
    assert set(found[: len(found) * 2 // 3]) == {"n"}
    assert found.endswith("a")


def test_one_wild_reading_or_a_few_days_are_no_drift():
    assert statuses([0] * 20 + [1e6] + [0] * 20).count("a") == 1
    assert "a" not in statuses([0.9] * 60, interval=1)


def test_later_readings_change_no_status():
    rng = np.random.default_rng(0)
    deviations = rng.normal(0.5, 0.8, 200)
    unprecedented = np.flatnonzero(rng.random(200) < 0.2)
    whole = statuses(deviations, unprecedented)
    assert set(whole) == set("noau")
    for stop in range(0, 200, 13):
        assert statuses(deviations[:stop], unprecedented) == whole[:stop]
