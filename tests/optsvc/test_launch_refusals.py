"""What `launch` refuses before it reaches a scheduler. tests/launchers has the rest."""

import sys
from contextlib import closing

import pytest

import optsvc
from objectives.errors import InputError
from optsvc.storage.store import Store
from tests.optsvc.studies import open_study, user_study


@pytest.fixture(autouse=True)
def no_scheduler(tmp_path, monkeypatch):
    """As if neither extra were installed, so that none of these tests can start a job."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPTSVC_STORAGE", raising=False)
    for package in "ray", "submitit":
        monkeypatch.setitem(sys.modules, package, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "cannot share a SQLite file"),
        ({"storage": "sqlite:///shared.db"}, "cannot share a SQLite file"),
        ({"workers": 0}, "at least one worker"),
        ({"sbatch": ["time=1\nrm x"]}, "like partition=gpu"),
        ({"plugins": [dict]}, "from files"),
    ],
)
def test_a_mistake_in_the_options_is_named(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        optsvc.launch(**{"on": "slurm", "workers": 1} | options)
    assert not list(tmp_path.iterdir())


def test_nothing_is_queued_for_a_study_that_the_workers_could_not_serve(postgres, tmp_path):
    def refusal(on="slurm", **options):
        with pytest.raises(InputError) as error:
            optsvc.launch(on, 2, storage=url, **options)
        return str(error.value)

    url = postgres.new_database()
    with closing(Store(url, create=True)) as db:
        study = open_study(db, user_study(tmp_path))
        assert "needs --objective" in refusal(study="study")
        assert "Did you mean 'study'" in refusal(study="stduy")
        assert "no study is open" in refusal()
        assert "Did you mean 'slurm'" in refusal("slrum", objective="code.py:f")
        for on in "slurm", "ray":
            assert f'pip install ".[{on}]"' in refusal(on, objective="code.py:f")
        db.stop(study.uid)
        assert "no study is open" in refusal(objective="code.py:f")
