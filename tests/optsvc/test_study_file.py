from datetime import date

import pandas as pd
import pytest

from objectives.errors import InputError
from optsvc.config.study_file import read_study
from optsvc.problems import local_problem

DATA = '[data]\nfiles = ["dam.csv"]\npoints = ["P1"]\nlevel = "Level"\n'
OWN = '[search]\nobjective = "own.py:f"\n'


@pytest.fixture
def read(tmp_path, small_dam):
    columns = {"Level": small_dam.loads[:, 0], "P1": small_dam.readings[:, 0]}
    pd.DataFrame(columns, small_dam.dates.rename("Date")).to_csv(tmp_path / "dam.csv")
    (tmp_path / "own.py").touch()

    def read(text, encoding="utf-8", **flags):
        (tmp_path / "my dam.toml").write_text(text, encoding=encoding)
        return read_study(tmp_path / "my dam.toml", **flags)

    return read


def test_flags_override_the_file_and_the_rest_has_defaults(read):
    text = DATA + '[search]\nmodel = "hst"\ntrials = 7\nseed = 2\ntime_limit = "1.5h"'
    file = read(text, "utf-8-sig", trials=9, seed=None, sampler="ga")
    plan = local_problem(file).spec
    assert plan.name == "my dam-hst-ga-seed2"
    assert (plan.search.trials, plan.search.training_seed, plan.search.time_limit) == (9, 2, 5400)
    assert isinstance(plan.task.test_from, date) and plan.data == file.record.digest
    assert read(DATA).search.model == "auto"


def test_another_model_or_sampler_takes_only_the_settings_that_it_has(read):
    text = DATA + '[search]\nmodel = "hst"\nsampler = "ga"\npopulation_size = 6\n'
    text += "ranges = {degree = 3}"
    assert (
        local_problem(read(text)).spec.search.ranges
        == local_problem(read(text, model="hstt")).spec.search.ranges
        != {}
    )
    assert local_problem(read(text, model="persistence")).spec.search.ranges == {}
    assert local_problem(read(text, sampler="pso")).spec.search.population_size == 6
    assert local_problem(read(text, sampler="tpe")).spec.search.population_size is None


@pytest.mark.parametrize("model", ["", 'model = "auto"'])
def test_a_family_of_auto_keeps_its_ranges_when_it_is_tuned_alone(read, model):
    text = DATA + f'[search]\n{model}\nranges = {{family = ["hst", "svr"], hst.degree = 3}}'
    assert local_problem(read(text)).spec.search.ranges.keys() == {"family", "hst"}
    assert local_problem(read(text, model="hst")).spec.search.ranges == {"degree": 3}
    assert local_problem(read(text, model="svr")).spec.search.ranges == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DATA + "[serach]", "Did you mean 'search'"),
        (DATA + "[search]\ntrails = 5", r"\[search\]: unknown key 'trails'. Did you mean 'trials'"),
        (DATA + "[search]\nhorizon = 5", r"'horizon' belongs in \[task\]"),
        ("trials = 5\n" + DATA, r"'trials' belongs in \[search\]"),
        (DATA + "[task]\nhorizont = 5", "Did you mean 'horizon'"),
        (
            DATA + "[task]\ntest_from = '1.2.2020'",
            r"\[task\] test_from is '1.2.2020': write a date as",
        ),
        (DATA + "[search]\ntrials = 0", r"\[search\] trials is 0"),
        (DATA + "[search]\ntrials = true", "trials is True"),
        (DATA + "[search]\nmodel = 'sagur'", "Did you mean 'sagru'"),
        (DATA + "[search]\nsampler = 'SAO'", "Did you mean 'sao'"),
        (DATA + "[search]\ntime_limit = '3 weeks'", "not a duration"),
        (DATA + "[search]\ndirection = 'minimize'", "is maximized"),
        (DATA.replace('"P1"', '"P11"'), "Did you mean 'P1'"),
        (DATA.replace('level = "Level"', ""), r"\[data\] level is missing"),
        ("format = 3\nnovelty = 1", "newer optsvc"),
        ('name = "a\\nb"\n' + DATA, "one line"),
        ("name = dam", "not valid TOML.*line 1.*name = dam.*straight quotes"),
        ("", "neither"),
        (OWN, "needs direction"),
        (OWN + "direction = 'minimize'\nmodel = 'hst'", "'model' is for dam models"),
        (DATA + OWN + "direction = 'minimize'", "not both"),
        (OWN.replace(":f", "") + "direction = 'minimize'", "file.py:function"),
        (OWN.replace("own", "lost") + "direction = 'minimize'", "does not exist"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(read, text, message):
    with pytest.raises(InputError, match=message) as error:
        read(text)
    assert "\n" not in str(error.value)


def test_auto_has_fewer_trials_by_default_on_many_points(read, tmp_path, small_dam):
    points = [f"P{number}" for number in range(100)]
    columns = {"Level": small_dam.loads[:, 0]} | dict.fromkeys(points, small_dam.readings[:, 0])
    pd.DataFrame(columns, small_dam.dates.rename("Date")).to_csv(tmp_path / "dam.csv")
    many = DATA.replace('["P1"]', str(points))
    found = read(DATA), read(many), read(many, model="hst"), read(many, trials=50)
    assert [file.search.trials for file in found] == [40, 24, 40, 50]


def test_a_file_that_is_no_study_file(read, tmp_path):
    with pytest.raises(InputError, match="UTF-8"):
        read(DATA, "utf-16")
    with pytest.raises(InputError, match="no study file"):
        read_study(tmp_path / "lost.toml")
