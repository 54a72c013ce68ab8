import numpy as np
import pytest

from objectives.monitoring.alerts import judge


def statuses(deviations, unprecedented=(), interval=7, **options):
    """One letter for each reading."""
    rows = np.arange(len(deviations))
    status, _ = judge(
        interval * rows, np.array(deviations), np.isin(rows, unprecedented), **options
    )
    return "".join(each[0] for each in status)


@pytest.mark.parametrize(
    ("deviations", "unprecedented", "expected"),
    [
        ([0, 1, -1.1, 0, 2, 2, 0], [], "nnonoon"),
        ([2, 2, -2, 2, 0], [], "ooaan"),
        ([0, 9, 9, 9, 9, 0], [1, 2, 3, 4], "nuuuun"),  # They start no alert,
        ([9, 9, 2], [0, 1], "uuo"),  # nor help to start one,
        ([2, 2, 0, 2], [2], "ooua"),  # nor break a run,
        ([2, 2, 2, 2, 2, 0, 2], [3, 4, 5], "ooaaaua"),  # nor hide or clear an alert.
        ([], [], ""),
    ],
)
def test_runs_and_unprecedented_loads(deviations, unprecedented, expected):
    assert statuses(deviations, unprecedented) == expected


def test_the_length_of_a_run_can_be_set():
    assert statuses([2, 0, 2], run=1) == "ana"
    assert statuses([2] * 5, run=5) == "ooooa"


@pytest.mark.parametrize("interval", [1, 7, 30, 91])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_drift_is_seen_inside_the_band_at_any_cadence(interval, sign):
    found = statuses(sign * np.linspace(0, 0.95, 1460 // interval), interval=interval)
    assert set(found[: len(found) * 2 // 3]) == {"n"}
    assert found.endswith("a")


def test_one_wild_reading_or_a_few_days_are_no_drift():
    assert "a" not in statuses([0] * 20 + [1e6] + [0] * 20)
    assert "a" not in statuses([0.9] * 60, interval=1)


def test_later_readings_change_no_status():
    rng = np.random.default_rng(0)
    deviations = rng.normal(0.5, 0.8, 200)
    unprecedented = np.flatnonzero(rng.random(200) < 0.2)
    whole = statuses(deviations, unprecedented)
    assert set(whole) == set("noau")
    for stop in range(0, 200, 13):
        assert statuses(deviations[:stop], unprecedented) == whole[:stop]
