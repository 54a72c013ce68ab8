import json
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import optuna
import pandas as pd
import pytest
from nbclient import NotebookClient

import optsvc
from objectives.models import model_class
from objectives.monitoring import predict
from optsvc.config.study_file import read_study

SAVED = Path(__file__).with_name("saved") / "format-1"
DAM = {"data": {"files": [SAVED / "simulated.csv"], "points": ["crest"], "level": "level"}}
SCRIPT = """
import optsvc
print("started")
SHIFT = 100
def objective(trial):
    return SHIFT + trial.suggest_float("x", 0, 1)
print(optsvc.tune(objective, direction="minimize", trials=1, workers=1).best_value // 100)
"""


class Level(model_class("hst")):
    pass


def parabola(trial):
    return trial.suggest_float("x", -5, 5) ** 2


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPTSVC_STORAGE", raising=False)


def test_a_script_needs_no_main_guard_and_its_code_stays_out_of_the_database():
    Path("script.py").write_text(SCRIPT, encoding="utf-8")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout.split() == ["started", "1.0"], done.stderr
    assert not any(b"SHIFT" in path.read_bytes() for path in Path("runs").glob("optsvc.db*"))


def test_a_notebook_shows_one_bar_resumes_and_starts_anew_after_an_edit():
    again = SCRIPT.splitlines()[-1]
    sources = [SCRIPT, again, f"SHIFT = 200\n{again}"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=300).execute()
    texts = ["".join(out.get("text", "") for out in cell.outputs) for cell in notebook.cells]
    assert [text.split()[-1] for text in texts] == ["1.0", "1.0", "2.0"]
    assert ["0 trials to run" in text for text in texts] == [False, True, False]
    [bar] = [out.data for out in notebook.cells[0].outputs if out.output_type == "display_data"]
    assert bar["text/html"].startswith('<progress value="1" max="1"></progress> 1/1 trials, best')
    assert not [
        o.text for cell in notebook.cells for o in cell.outputs if o.get("name") == "stderr"
    ]


def test_a_dict_and_a_class_give_a_model_that_predicts(capfd):
    result = optsvc.tune(DAM, model=Level, trials=2, workers=1, reporter=optsvc.Reporter())
    assert capfd.readouterr() == ("", "")
    assert result.best_value == result.trials["value"].max()
    assert result.trials["value"].dtype == float and list(result.scores.index) == ["crest"]
    saved = optsvc.load_model(result.folder / "model", Level)
    days = [predict(model, *DAM["data"]["files"], notify=print) for model in (result.model, saved)]
    pd.testing.assert_frame_equal(*days)
    state = optsvc.status()
    assert state.studies.loc[0, ["name", "best"]].tolist() == [result.study, result.best_value]
    assert state.workers.empty


def test_compare_takes_any_samplers_under_any_names():
    hostile = "_<b>$x^$</b> " + "long " * 10
    samplers = {
        hostile: optuna.samplers.TPESampler(seed=0),
        "=sequence": optuna.samplers.QMCSampler,
        **{f"ga {number}": "ga" for number in range(9)},
    }
    result = optsvc.compare(parabola, samplers, seeds=2, trials=2, direction="minimize", workers=1)
    assert set(result.summary["Sampler"]) == {*samplers, "random"}
    assert len(result.curves) == 2 * len(result.runs) == 48
    assert result.runs.query("sampler == @hostile")["best"].nunique() == 2
    assert "<b>" not in result.report.read_text(encoding="utf-8")
    assert "'=sequence" in (result.folder / "curves.csv").read_text(encoding="utf-8")


def test_a_comparison_says_first_that_a_sampler_always_failed():
    class Faulty(optuna.samplers.RandomSampler):
        def sample_independent(self, *arguments):
            raise KeyError("mine")

    result = optsvc.compare(parabola, [Faulty], seeds=1, trials=2, direction="minimize", workers=1)
    [line] = [line for line in result.conclusion if line.startswith("Every trial of Faulty failed")]
    assert "2 × KeyError: 'mine'" in line and "test_python_interface.py, line" in line


def test_a_pair_is_not_silently_two_choices():
    with pytest.raises(optsvc.InputError, match="'low': 0, 'high': 1"):
        optsvc.tune(lambda trial: 0, direction="minimize", ranges={"x": (0, 1)})


def test_numpy_integers_are_whole_numbers():
    search = read_study(parabola, direction="minimize", seed=np.int64(3), trials=np.int32(2)).search
    assert json.dumps([search.seed, search.trials]) == "[3, 2]"


def test_evaluate_takes_classes():
    result = optsvc.evaluate(DAM, [Level], trials=1, workers=1)
    scores = result.summary.set_index("Model")["Test R²"]
    assert scores["Level"] == pytest.approx(scores["hst"])
    assert set(result.predictions["model"]) == set(scores.index) and "scores" in result.tables


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        (parabola, {}, "needs direction"),
        (parabola, {"direction": "minimize", "n_trials": 3}, "Did you mean 'trials'"),
        (parabola, {"direction": "minimize", "workers": 0}, "only on local workers"),
        (parabola, {"direction": "minimize", "detach": True}, "only on local workers"),
        (DAM, {"sampler": ["tpe"]}, r"\[search\] sampler"),
        (3, {}, "a dict, or a function"),
        (DAM, {"reporter": print}, r"LogReporter\(print\)"),
        (".", {}, "is a folder"),
        ({"data": pd.DataFrame({"crest": [1, 2]})}, {}, "^data is a DataFrame: "),
        (DAM, {"storage": optuna.storages.InMemoryStorage()}, "not InMemoryStorage"),
    ],
)
def test_a_mistake_is_named(study, options, message):
    with pytest.raises(optsvc.InputError, match=message):
        optsvc.tune(study, **options)


def test_the_first_example_of_the_reference_runs():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["result"].best_params["x"] == pytest.approx(2, abs=0.5)


def test_no_submodule_takes_the_place_of_a_function():
    package = Path(optsvc.__file__).parent
    assert not {path.stem for path in package.iterdir()} & set(optsvc.__all__)
    assert all(callable(getattr(optsvc, name)) for name in optsvc.__all__)
