"""A function from a notebook is the same study until its code or its values change."""

import os
import pickle
import subprocess
import sys
import threading
from types import ModuleType

import pytest

from objectives.errors import InputError
from optsvc.config.object_code import ObjectCode
from optsvc.workers.failures import Failure

CELL = """
import dataclasses, enum, functools, re
import numpy as np, pandas as pd, torch
import helper

SHIFT, WORDS, PATTERN = 1.5, {"a", "b", "c", "d"}, re.compile("a+")
table, array, weights = pd.DataFrame({"y": [1, 2], "z": list("ab")}), np.ones(3), torch.ones(2)
unused = study = 1

class Mode(enum.Enum):
    FAST = 1

@dataclasses.dataclass
class Scale:
    factor: float = 2.0

    @property
    def twice(self):
        return 2 * self.factor

@functools.cache
def depth(n):
    return n and depth(n - 1) + 1

def make(offset):
    def objective(trial, power=2):
        known = [word for word in WORDS if word in {"a", "x", "y"}], Mode.FAST, PATTERN
        name = trial and trial.study
        parts = table.y.sum(), array.sum(), weights.sum(), Scale().twice, depth(3), helper.more()
        return float(SHIFT + offset + power + sum(parts))
    return objective

objective = make(0.25)
"""
EDITS = [
    ("SHIFT, WORDS, PATTERN = 1.5", "SHIFT, WORDS, PATTERN = 2.5"),
    ('"d"}', '"e"}'),
    ("[1, 2]", "[1, 3]"),
    ("np.ones", "np.zeros"),
    ("torch.ones", "torch.zeros"),
    ("2 * self", "3 * self"),
    ("= 2.0", "= 2.5"),
    ("- 1) + 1", "- 1) + 2"),
    ("power=2", "power=3"),
    ("make(0.25)", "make(0.5)"),
    ("SHIFT + offset", "SHIFT - offset"),
]
SESSION = """
import pickle, sys
from optsvc.config.object_code import ObjectCode
for cell in pickle.load(sys.stdin.buffer):
    exec(cell)
    print(ObjectCode(objective).digest)
pickle.dump(ObjectCode(objective), open("sent", "wb"))
"""


def session(folder, cells, hash_seed):
    env = os.environ | {"PYTHONHASHSEED": hash_seed}
    command = [sys.executable, "-c", SESSION]
    done = subprocess.run(
        command, input=pickle.dumps(cells), cwd=folder, env=env, capture_output=True
    )
    assert not done.returncode, done.stderr.decode()
    return done.stdout.split()


def test_the_digest_follows_the_code_and_the_values_and_nothing_else(tmp_path, monkeypatch):
    (tmp_path / "helper.py").write_text("def more():\n    return 10\n")
    same = ["\n# a remark\n" + CELL, CELL.replace("study = 1", "study = 2")]
    first, *edited = session(tmp_path, [CELL, *(CELL.replace(*edit) for edit in EDITS)], "1")
    assert len({first, *edited}) == len(EDITS) + 1
    change_helper = 'open("helper.py", "a").write("LESS = 1")\n' + CELL
    *later, with_other_helper = session(tmp_path, [*same, change_helper], "2")
    assert later == [first, first] and with_other_helper != first

    monkeypatch.syspath_prepend(tmp_path)
    assert pickle.loads((tmp_path / "sent").read_bytes()).load()(None) == 28.75
    del sys.modules["helper"]


def test_a_scripts_functions_can_be_pickled_again_and_keep_their_lines(tmp_path, monkeypatch):
    script = tmp_path / "script.py"
    text = "import pickle\ndef part(): pass\ndef f(trial):\n    pickle.dumps(part) + 1\n"
    script.write_text(text, encoding="utf-8")
    monkeypatch.setitem(sys.modules, "__main__", main := ModuleType("__main__"))
    exec(compile(text, script, "exec"), vars(main))
    sent = pickle.dumps(ObjectCode(main.f))

    script.write_text("edited", encoding="utf-8")
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    with pytest.raises(TypeError) as error:  # `multiprocessing` pickles `part` in the same way
        pickle.loads(sent).load()(None)
    failure = Failure.of(error.value)
    assert "pickle.dumps(part) + 1" in failure.traceback
    assert failure.reason.endswith("(script.py, line 4)")


def test_what_cannot_be_sent_gets_one_line():
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"'lambda' cannot be sent .*lock.* FILE\.py:NAME"):
        ObjectCode(lambda trial: lock)
