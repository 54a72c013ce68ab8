"""Users' samplers and models: in files, installed, and as variants."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import optsvc
from objectives.errors import InputError
from optsvc.config.plugins import LocalCode
from optsvc.config.study_file import read_study
from tests.optsvc import cli
from tests.optsvc.studies import complete, open_study, problem_of, states, work

SAVED = Path(__file__).with_name("saved")
PLUGINS = """
import optuna
from objectives.models import model_class

class Level(model_class("hst")):
    pass

class Plain:
    pass

def chance(seed, spread=1):
    return optuna.samplers.RandomSampler(seed + spread)
"""
DATA = '[data]\nfiles = ["simulated.csv"]\npoints = ["crest"]\nlevel = "level"\n'
BOTH = '[search]\nmodel = "code/mine.py:Level"\nsampler = "code/mine.py:chance"\ntrials = 2\n'


@pytest.fixture
def study(tmp_path):
    shutil.copy(SAVED / "format-1/simulated.csv", tmp_path)
    (tmp_path / "code").mkdir()
    (tmp_path / "code/mine.py").write_text(PLUGINS, encoding="utf-8")

    def write(text, **flags):
        (tmp_path / "dam.toml").write_text(DATA + text, encoding="utf-8")
        return read_study(tmp_path / "dam.toml", **flags)

    return write


def test_a_worker_runs_a_plugin_only_if_it_is_given_the_same_code(study, sqlite, tmp_path):
    name = open_study(sqlite, study(BOTH)).name
    assert name == "dam-mine.py:Level-mine.py:chance-seed0"
    assert str(tmp_path) not in sqlite.load(name).spec.model_dump_json()
    [declined] = work(sqlite)
    assert "--plugin mine.py:chance" in declined
    for copy, more in ("edited.py", "X = 1"), ("copy.py", "# a remark"):
        (tmp_path / copy).write_text(PLUGINS + more, encoding="utf-8")
    [declined] = work(sqlite, LocalCode.named(tmp_path / "edited.py"))
    assert "other code than mine.py:chance" in declined
    assert work(sqlite, LocalCode.named(tmp_path / "copy.py")) == []
    assert sqlite.load(name).progress.complete == 2


def test_a_stored_name_cannot_reach_what_a_plugin_file_imports(study, tmp_path):
    with pytest.raises(InputError, match="needs the plug-in"):
        LocalCode.named(tmp_path / "code/mine.py").plugin("mine.py:model_class", "")


def test_the_printed_hints_work_from_submission_to_prediction(study, tmp_path):
    study(BOTH)
    hints = cli.optsvc("tune", "dam.toml", "--detach", "--out", "out", cwd=tmp_path).stdout
    worker, report = (line.split("with: optsvc ")[1].split() for line in hints.splitlines()[-2:])
    cli.optsvc(*worker, "--exit-when-idle", cwd=tmp_path)
    with pytest.raises(InputError, match=r"cannot report .* --plugin mine\.py:Level"):
        optsvc.report(storage=tmp_path / "runs/optsvc.db")
    cli.optsvc(*report, cwd=tmp_path)
    with pytest.raises(InputError, match=r"--plugin mine\.py:Level"):
        optsvc.load_model(tmp_path / "out/model")
    predict = "predict", "out/model", "simulated.csv", "--out", "days.csv"
    cli.optsvc(*predict, "--plugin", "code/mine.py", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "days.csv")["predicted"].notna().all()


def test_an_edited_plugin_or_variant_does_not_continue_the_study(study, sqlite, tmp_path):
    text = '[search]\nmodel = "hst"\nsampler = "v"\ntrials = 1\n'
    text += '[samplers.v]\nuse = "code/mine.py:chance"\nspread = '
    complete(sqlite, study(text + "2"))
    with pytest.raises(InputError, match=r"samplers\.v\.spread was 2 and is now 3"):
        open_study(sqlite, study(text + "3"))
    (tmp_path / "code/mine.py").write_text(PLUGINS + "X = 1", encoding="utf-8")
    with pytest.raises(InputError, match=r"the code of mine\.py:chance differs"):
        open_study(sqlite, study(text + "2"))


def test_plugins_and_variants_are_families_of_auto(study, sqlite):
    text = '[search]\ntrials = 9\nsampler = "nsga2"\n[models.cubic]\nuse = "hst"\ndegree = 3\n'
    text += '[search.ranges]\nfamily = ["code/mine.py:Level", "cubic"]\n'
    file = study(text + '"code/mine.py:Level".degree = [1, 2]')
    stored = complete(sqlite, file)
    assert stored.progress.complete == 9
    assert {trial.params.get("mine.py:Level.degree") for trial in stored.trials} <= {1, 2, None}
    assert {trial.params["family"] for trial in stored.trials} == {"mine.py:Level", "cubic"}
    assert problem_of(stored, file.code).finish(stored.trials, stored.attached).scores.pooled_r2 > 0


def test_a_study_file_of_format_2_has_variants(sqlite):
    stored = complete(sqlite, read_study(SAVED / "study-2.toml"))
    assert stored.spec.name == "variants-cubic-gwo-dual-seed0"
    assert stored.trials[3].user_attrs["group"] in ("explore", "exploit")
    assert problem_of(stored).finish(stored.trials, stored.attached).best_params["degree"] == 3


def test_installed_plugins_go_by_their_entry_points(study, sqlite, tmp_path):
    info = tmp_path / "code/mine-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1.0\n", encoding="utf-8")
    points = "[optsvc.samplers]\nchance = mine:chance\n[optsvc.models]\nlevel = mine:Level\n"
    (info / "entry_points.txt").write_text(points, encoding="utf-8")
    study("")
    path = os.pathsep.join([str(info.parent), os.environ.get("PYTHONPATH", "")])
    options = "--model", "level", "--sampler", "chance", "--trials", 2, "--workers", 1
    cli.optsvc("tune", "dam.toml", *options, "--out", ".", cwd=tmp_path, env={"PYTHONPATH": path})
    result = json.loads((tmp_path / "result.json").read_bytes())
    assert (result["model"], result["sampler"], result["state"]) == ("level", "chance", "finished")

    study('[search.ranges]\nfamily = ["hst", "level"]')
    for options in ("--sampler", "tpe"), ("--model", "hst", "--sampler", "chance"):
        options += "--detach", "--storage", sqlite.shown_url
        cli.optsvc("tune", "dam.toml", *options, cwd=tmp_path, env={"PYTHONPATH": path})
    notes = "".join(work(sqlite))
    assert "needs the model 'level'. Install" in notes
    assert "needs the sampler 'chance'. Install" in notes


@pytest.mark.parametrize("method", ["before_trial", "after_trial", "sample_independent"])
def test_an_error_in_a_sampler_fails_its_trial_and_names_the_users_line(
    study, sqlite, tmp_path, method
):
    source = f"""import optuna
class Faulty(optuna.samplers.RandomSampler):
    def {method}(self, study, trial, *rest):
        if trial.number == 1:
            optuna.distributions.IntDistribution(2, 1)
        return super().{method}(study, trial, *rest)
"""
    (tmp_path / "faulty.py").write_text(source, encoding="utf-8")
    stored = complete(
        sqlite, study("", model="hst", sampler=f"{tmp_path}/faulty.py:Faulty", trials=3)
    )
    assert states(stored.trials) == ["COMPLETE", "FAIL", "COMPLETE"]
    assert stored.trials[1].values is None
    assert stored.trials[1].user_attrs["failure"].endswith("(faulty.py, line 5)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[search]\nsampler = "code/mine.py"', r"file\.py:Name"),
        ('[search]\nsampler = "mine.py:chance"', "does not exist"),
        ('[search]\nsampler = "code/mine.py:chanec"', "Did you mean 'chance'"),
        ('[search]\nsampler = "code/mine.py:Level"', "sampler 'mine.py:Level'"),
        ('[search]\nmodel = "code/mine.py:chance"', "mine.py:chance"),
        ('[search]\nmodel = "code/mine.py:Plain"', "is a class, and not a model"),
        ("[samplers.a]\npopulation_size = 4", "needs use"),
        ('[samplers.a]\nuse = "gow"', "Did you mean 'gwo'"),
        ('[samplers.tpe]\nuse = "gwo"', "built-in sampler"),
        ('[models.hst]\nuse = "svr"', "built-in model"),
        ('[samplers."a,b"]\nuse = "gwo"', "without commas"),
        ('[samplers]\nuse = "gwo"', r"\[samplers\.NAME\]"),
        ('[search]\nsampler = "a"\n[samplers.a]\nuse = "a"', "uses itself"),
        ('[search]\nsampler = "a"\n[samplers.a]\nuse = "ga"\npopulation = 4', "population_size"),
        ('[search]\nmodel = "a"\n[models.a]\nuse = "hst"\ndegre = 2', "Did you mean 'degree'"),
    ],
)
def test_a_mistake_gets_one_line_before_any_trial(study, sqlite, text, message):
    with pytest.raises(InputError, match=message) as error:
        open_study(sqlite, study(text, model=None if "model =" in text else "hst"))
    assert "\n" not in str(error.value) and not sqlite.progress()
