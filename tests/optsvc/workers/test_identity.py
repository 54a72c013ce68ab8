"""One study runs one objective: the same helpers, the same scoring and the same optsvc."""

import sys

import pytest

from objectives.errors import InputError
from optsvc.config.object_code import ObjectCode
from optsvc.config.plugins import LocalCode
from optsvc.config.study_file import read_study
from optsvc.config.user_code import FileCode
from optsvc.problems import problem
from optsvc.problems.function import FunctionProblem
from tests.optsvc.studies import complete, execute, open_study, states, user_study, work

FILES = {
    "top.py": "import numpy\nfrom kit.parts import gear\nVALUE = gear.VALUE",
    "kit/__init__.py": "",
    "kit/parts/gear.py": "from ..base import VALUE",
    "kit/base.py": "import top\nVALUE = 1",
    "named.py": "",
    "unused.py": "",
}
BODY = "import top, importlib\nimportlib.import_module('named')\nreturn top.VALUE"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    yield tmp_path
    for name in list(sys.modules):
        if name.partition(".")[0] in ("top", "kit", "named", "far"):
            del sys.modules[name]


def append(path, text):
    path.write_text(f"{path.read_text(encoding='utf-8')}\n{text}", encoding="utf-8")


@pytest.mark.parametrize("edited", ["top.py", "kit/__init__.py", "kit/base.py", "named.py"])
def test_an_edited_helper_neither_continues_nor_serves_the_study(sqlite, folder, edited):
    name = complete(sqlite, user_study(folder, BODY, trials=1)).spec.name
    append(folder / edited, "# a remark")
    append(folder / "unused.py", "MORE = 1")
    open_study(sqlite, read_study(folder / "study.toml"), trials=2)
    append(folder / edited, "MORE = 1")
    file, module = read_study(folder / "study.toml"), edited.replace("/", ".")[:-3]
    module = module.removesuffix(".__init__")
    with pytest.raises(InputError, match=f"the module {module} differs"):
        open_study(sqlite, file)
    [note] = work(sqlite, file.code)
    assert f"other code in the module {module}." in note
    assert name in sqlite.incidents()[0]["reason"]
    assert sqlite.progress()[0].created == 1


def test_a_plugins_helpers_count_too(sqlite, folder):
    sampler = "def mine():\n    import top, optuna\n    return optuna.samplers.RandomSampler()"
    (folder / "plug.py").write_text(sampler, encoding="utf-8")
    complete(sqlite, user_study(folder, sampler="plug.py:mine", trials=1))
    append(folder / "kit/base.py", "MORE = 1")
    with pytest.raises(InputError, match=r"the module kit\.base differs"):
        open_study(sqlite, read_study(folder / "study.toml"))


def test_a_second_call_in_one_process_loads_the_edited_helper(folder):
    (folder / "plug.py").write_text("from top import VALUE\nvalue = VALUE", encoding="utf-8")
    assert FileCode.parse("plug.py:value", folder).load() == 1
    append(folder / "kit/base.py", "VALUE = 2")
    assert FileCode.parse("plug.py:value", folder).load() == 2


def test_a_copy_of_the_folder_serves_the_study(sqlite, folder, tmp_path_factory):
    open_study(sqlite, user_study(folder, BODY, trials=1))
    copy = tmp_path_factory.mktemp("copy")
    for path in folder.rglob("*.py"):
        (target := copy / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert work(sqlite, LocalCode.named(objective=f"{copy}/code.py:f")) == []
    assert sqlite.progress()[0].complete == 1


def test_an_import_inside_a_function_of_a_notebook_is_covered(folder):
    sys.path.append(str(folder))
    exec("def f(trial):\n    from kit.parts.gear import VALUE", cell := {"__name__": "__main__"})
    before = ObjectCode(cell["f"]).digest
    append(folder / "unused.py", "MORE = 1")
    assert ObjectCode(cell["f"]).digest == before
    append(folder / "top.py", "MORE = 1")
    assert ObjectCode(cell["f"]).digest != before


def test_a_helper_behind_a_change_of_the_path_must_be_the_first_trials(sqlite, folder):
    (folder / "kit/far.py").write_text("VALUE = 1", encoding="utf-8")
    body = f"sys.path.append({str(folder / 'kit')!r})\nimport far\nreturn far.VALUE"
    file = user_study(folder, body, trials=1)
    complete(sqlite, file)
    complete(sqlite, file, trials=2)
    append(folder / "kit/far.py", "VALUE = 20")
    del sys.modules["far"]
    open_study(sqlite, file, trials=3)
    assert "the module far is not the one that trial 0 ran" in work(sqlite, file.code)[0]
    assert states(sqlite.load(None).trials) == ["COMPLETE", "COMPLETE", "WAITING"]


def test_a_study_that_stored_no_helpers_or_version_goes_on(sqlite, folder):
    file = user_study(folder, BODY, trials=1)
    complete(sqlite, file)
    open_study(sqlite, file, trials=2)
    as_released = "json_remove(spec, '$.helpers', '$.version', '$.scoring')"
    execute(sqlite, f"UPDATE optsvc_studies SET spec = {as_released}")
    work(sqlite, file.code)
    assert sqlite.progress()[0].complete == 2
    assert "top" in complete(sqlite, file, trials=3).spec.helpers["objective"]


def test_another_version_serves_a_study_only_once_it_has_submitted_it(sqlite, folder, monkeypatch):
    file, ours = user_study(folder, trials=1), problem.VERSION
    [trial] = complete(sqlite, file).trials
    assert trial.user_attrs["software"].startswith(f"optsvc {ours}, Python 3.")
    open_study(sqlite, file, trials=2)
    monkeypatch.setattr(problem, "VERSION", "9.0")
    assert f"optsvc {ours}, and this worker has 9.0" in work(sqlite, file.code)[0]
    assert sqlite.incidents()[0]["state"] == "stood down"
    assert complete(sqlite, file, trials=2).progress.complete == 2

    open_study(sqlite, file, trials=3)
    monkeypatch.setattr(FunctionProblem, "scoring", 2)
    assert "scores trials in another way" in work(sqlite, file.code)[0]
    with pytest.raises(InputError, match="scores trials in another way"):
        open_study(sqlite, file, trials=3)
