"""A study that an earlier release stored must open whole, and go on from its study file.

`saved/format-1` holds a simulated dam, its study file, and the SQLite dump of eight trials.
Never write it again.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import optsvc
from optsvc.config.study_file import read_study
from optsvc.storage.store import Store
from tests.optsvc.studies import complete

FOLDER = Path(__file__).with_name("saved") / "format-1"


@pytest.fixture
def old(tmp_path):
    with closing(sqlite3.connect(tmp_path / "studies.db")) as connection:
        connection.executescript((FOLDER / "studies.sql").read_text(encoding="utf-8"))
    return Store(str(tmp_path / "studies.db"))


def test_its_results_are_written_from_the_database_alone(old, tmp_path):
    optsvc.report(storage=old.shown_url, out=tmp_path / "out")
    assert len(pd.read_csv(tmp_path / "out/trials.csv")) == 8
    assert json.loads((tmp_path / "out/result.json").read_bytes())["best_trial"] == 7


def test_it_is_extended_from_its_study_file(old):
    before = old.load(None)
    after = complete(old, read_study(FOLDER / "study.toml", trials=10))
    assert after.progress.uid == before.progress.uid
    assert after.trials[:8] == before.trials
    assert after.progress.complete == 10


def test_naming_the_score_that_it_has_changes_nothing(old):
    file = read_study(FOLDER / "study.toml", trials=9, score="pooled")
    assert complete(old, file).progress.complete == 9
