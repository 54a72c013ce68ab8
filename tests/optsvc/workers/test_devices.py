"""There is no GPU in the tests. A stand-in for torch plays a machine whose second one is broken."""

import sys

import pytest

from objectives import device
from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.workers.devices import variables_for
from optsvc.workers.pool import local_workers
from optsvc.workers.worker import Assignment
from tests.optsvc.studies import open_study, user_study

TORCH = """
import os, types, numpy
cuda = types.SimpleNamespace(is_available=lambda: True)
def ones(*shape, device):
    if os.environ["CUDA_VISIBLE_DEVICES"] != "GPU-sound":
        raise RuntimeError("CUDA error: uncorrectable ECC error encountered\\nFor debugging, ...")
    return numpy.ones(shape)
"""


def test_a_worker_sees_only_its_gpu_and_a_broken_one_stands_down(sqlite, tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text(TORCH, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-sound,GPU-broken")
    body = "trial.set_user_attr('seen', os.environ['CUDA_VISIBLE_DEVICES'])\nreturn 1"
    file = user_study(tmp_path, body, trials=1)
    open_study(sqlite, file)
    assignment = Assignment(file.code, exit_when_idle=True)
    with local_workers(sqlite, assignment, 2, Reporter(), ["cuda:0", "cuda:1"]) as pool:
        pool.serve()
    [trial], [incident] = sqlite.load(None).trials, sqlite.incidents()
    assert trial.user_attrs["seen"] == "GPU-sound"
    assert trial.user_attrs["software"].endswith("cuda:0")
    assert (incident["state"], incident["device"]) == ("stood down", "cuda:1")
    assert incident["reason"].endswith("uncorrectable ECC error encountered")


@pytest.mark.parametrize(
    ("visible", "name", "seen"),
    [(None, "cuda:3", "3"), ("4,6", "cuda:1", "6"), ("4,6", "cpu", "-1"), ("4,6", "cuda", None)],
)
def test_a_device_is_counted_among_those_that_the_scheduler_gave(monkeypatch, visible, name, seen):
    monkeypatch.setattr("os.environ", {"CUDA_VISIBLE_DEVICES": visible} if visible else {})
    assert variables_for(name).get("CUDA_VISIBLE_DEVICES") == seen


@pytest.mark.parametrize("name", ["0", "cuda:x", "cuda:2"])
def test_a_wrong_device_gets_one_line(monkeypatch, name):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    with pytest.raises(InputError, match=f"'{name}'"):
        variables_for(name)


def test_a_network_tries_the_gpu_before_it_chooses_it(monkeypatch):
    exec(TORCH, vars(torch := type(sys)("torch")))
    monkeypatch.setitem(sys.modules, "torch", torch)
    for name in "fault_of", "_automatic":  # without what they remember
        monkeypatch.setattr(device, name, getattr(device, name).__wrapped__)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-sound")
    assert device.usable_device() == "cuda"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-broken")
    with pytest.warns(UserWarning, match="Using the CPU.*ECC"):
        assert device.usable_device() == "cpu"
    monkeypatch.setenv("OPTSVC_DEVICE", "cuda:0,cuda:1")
    with pytest.raises(InputError, match=r"cannot use device 'cuda:0'.*encountered$"):
        device.usable_device()
