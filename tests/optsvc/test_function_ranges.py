import pytest

import optsvc
from objectives.errors import InputError
from optsvc.config.study_file import read_study
from tests.optsvc.studies import complete, open_study, user_study

BODY = """
    rate = trial.suggest_float("rate", 1e-6, 1, log=True)
    width = trial.suggest_int("width", 8, 512, step=8)
    depth = trial.suggest_int("depth", 1, 9)
    trial.suggest_categorical("kind", ["a", "b", "c"])
    return rate * width * depth + trial.suggest_float("free", 0, 1)
"""


def with_ranges(folder, **ranges):
    user_study(folder, BODY, trials=8)
    return read_study(folder / "study.toml", ranges=ranges)


def test_ranges_replace_the_functions_own_and_keep_its_scale(sqlite, tmp_path):
    ranges = {"rate": {"low": 0.01, "high": 0.1}, "width": {"low": 16, "high": 32}}
    file = with_ranges(tmp_path, **ranges, depth=3, kind=("c", "a"), widht=4)
    trials = complete(sqlite, file).trials
    assert {trial.state.name for trial in trials} == {"COMPLETE"}
    used = trials[-1].distributions
    assert (used["rate"].low, used["rate"].high, used["rate"].log) == (0.01, 0.1, True)
    assert (used["width"].low, used["width"].high, used["width"].step) == (16, 32, 8)
    assert (used["depth"].choices, used["kind"].choices, used["free"].high) == ((3,), ("a", "c"), 1)

    notes = []
    reporter = optsvc.LogReporter(notes.append)
    result = optsvc.report(storage=sqlite.shown_url, out=tmp_path / "out", reporter=reporter)
    assert notes == [
        "The objective never suggested 'widht', so its range had no effect. Did you mean 'width'?"
    ]
    assert "never suggested" in result.report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"low": 1}, "both low and high"),
        ({"low": 2, "high": 1}, "low <= high"),
        ({"low": 0, "hihg": 1}, "Did you mean 'high'"),
        ({"low": "0", "high": 1}, "low is a number"),
        ([], "at least one"),
        (float("inf"), "finite"),
    ],
)
def test_a_malformed_range_is_refused_before_any_trial(sqlite, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        open_study(sqlite, with_ranges(tmp_path, rate=given))


@pytest.mark.parametrize(
    ("ranges", "message"),
    [({"depth": 2.5}, "2.5 is not a whole number"), ({"kind": ["d"]}, "unknown choice 'd'")],
)
def test_a_range_of_the_wrong_kind_is_the_reason_why_trials_fail(sqlite, tmp_path, ranges, message):
    assert message in complete(sqlite, with_ranges(tmp_path, **ranges)).failures()
