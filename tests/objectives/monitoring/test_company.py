import numpy as np
import pytest

from objectives.monitoring.company import Instruments, Kind, Movement, Witness

DAYS, ONSET = 1130, 1115
SUDDEN = Movement(ONSET - 1, ONSET, DAYS - 1)


def dam(moved=(), intervals=(1, 7, 30), count=150, seed=0, onset=ONSET, breaches=None):
    """Noise of size 1 that wanders as much again. `moved` gives some points a step."""
    rng, witnesses = np.random.default_rng(seed), {}
    for number in range(count):
        point, interval = (
            f"{['PL', 'PZ', 'JM', 'UP', 'WR'][number % 5]}-{number // 5}",
            intervals[number // 5 % len(intervals)],
        )
        wander = np.convolve(rng.normal(size=DAYS + 24), np.ones(25) / 5, "valid")
        values = rng.normal(size=DAYS) + wander
        values[onset:] += dict(moved).get(point, 0)
        rows = np.arange(DAYS - 1 - number % min(interval, 5), 0, -interval)[::-1]
        witnesses[point] = Witness(rows, values[rows], 3.0, int(rows.searchsorted(DAYS - 31)))
    kinds = {point: Kind.of(point, "m" if point[:2] == "PZ" else "mm") for point in witnesses}
    return Instruments(kinds, witnesses, breaches or {})


def test_among_150_quiet_points_chance_is_seldom_taken_for_company():
    others, days = dam(), range(400, 1090, 7)
    verdicts = [others.company_of("PL-0", Movement(d - 1, d, d + 30)).verdict for d in days]
    assert verdicts.count("alone") >= 0.95 * len(verdicts)


def test_others_count_though_each_alone_would_raise_no_alert():
    """An alert needs 7.5 here."""
    company = dam({f"PL-{n}": 4.5 for n in range(0, 18, 3)}).company_of("PL-0", SUDDEN)
    assert company.verdict == "together" and company.read == 149
    assert len(company.moved) >= 3 and all(point.startswith("PL") for point in company.moved)
    assert f"{len(company.moved)} of 29 PL in mm" in company.text


def test_a_movement_on_another_day_is_no_company():
    others = dam({"PL-3": 20, "PL-6": 20}, onset=ONSET - 16, intervals=(1, 7, 7))
    assert others.company_of("PZ-0", SUDDEN).verdict == "alone"
    monthly = Movement(ONSET - 30, ONSET, DAYS - 1)
    assert set(others.company_of("PZ-0", monthly).moved) == {"PL-3", "PL-6"}


def test_one_stray_may_be_chance_where_instruments_often_stray():
    others = dam({"WR-1": 20}, intervals=[7])
    movement = Movement(ONSET - 7, ONSET, DAYS - 1)
    assert others.company_of("PL-0", movement).verdict == "together"
    others = dam({"WR-1": 20}, intervals=[7])
    for number in range(5, 25):
        others.witnesses[f"JM-{number}"].deviations[5 * number] += 50
    company = others.company_of("PL-0", movement)
    assert (company.verdict, company.moved) == ("perhaps", ("WR-1",))


def test_a_monthly_point_cannot_date_its_movement():
    company = dam({"PL-2": 30}).company_of("PL-0", SUDDEN)
    assert (company.verdict, company.moved) == ("perhaps", ("PL-2",))


@pytest.mark.parametrize("movement", [Movement(1110, 1111, 1111), Movement(-9, 0, 50)])
def test_points_that_were_not_read_while_it_lasted_tell_nothing(movement):
    company = dam(intervals=[30], count=10).company_of("PL-0", movement)
    assert (company.verdict, company.read) == ("cannot tell", 0)


def test_a_fixed_limit_passed_in_the_same_days_is_company():
    breaches = {"WR-1": SUDDEN, "WR-0": Movement(1000, 1001, DAYS - 1)}
    assert dam(count=10, breaches=breaches).company_of("PL-0", SUDDEN).moved == ("WR-1",)
