"""A second machine is stood in for by another boot id."""

import shutil
import threading

import pytest

from objectives.errors import InputError
from optsvc.storage import one_host
from optsvc.storage.store import Store


@pytest.fixture
def open_on(monkeypatch):
    monkeypatch.setenv("OPTSVC_GRACE_SECONDS", "1")

    def open_store(path, host, boot, booted=0):
        machine = {"host": host, "boot": boot, "booted": booted}
        monkeypatch.setattr(one_host, "this_machine", lambda: machine)
        return Store(str(path), create=True)

    return open_store


@pytest.fixture
def in_use(open_on, tmp_path, monkeypatch, request):
    """A file whose user on `node-a` renews its mark whenever another waits to see if it does."""
    path = tmp_path / "shared" / "studies.db"
    first = open_on(path, "node-a", getattr(request, "param", "boot-a"))
    sleep = one_host.time.sleep

    def work_meanwhile(seconds):
        sleep(seconds)
        first.progress()

    monkeypatch.setattr(one_host.time, "sleep", work_meanwhile)
    return path


@pytest.mark.parametrize(
    ("in_use", "boot"), [("boot-a", "boot-b"), (None, None)], indirect=["in_use"]
)
def test_a_second_machine_is_refused_but_not_another_name(in_use, open_on, boot):
    with pytest.raises(InputError, match=r"in use on another machine, node-a.*PostgreSQL"):
        open_on(in_use, "node-b", boot, booted=1000)
    assert open_on(in_use, "a container, or renamed", boot and "boot-a").progress() == []


def test_a_copy_opens_elsewhere_while_the_original_is_in_use(in_use, open_on, tmp_path):
    copy = shutil.copytree(in_use.parent, tmp_path / "copy") / in_use.name
    assert open_on(copy, "node-b", "boot-b").progress() == []


def test_of_machines_that_start_together_only_one_goes_on(tmp_path, monkeypatch):
    marks, refused, barrier = [], [], threading.Barrier(4)
    for boot in "abcd":
        monkeypatch.setattr(one_host, "this_machine", lambda b=boot: {"host": b, "boot": b})
        marks.append(one_host.HostMark(tmp_path / "studies.db", watch_seconds=1))

    def use(mark):
        barrier.wait()
        try:
            while len(refused) < 3:
                mark.renew()
                one_host.time.sleep(0.01)
        except one_host.OtherHostError as winner:
            refused.append(str(winner))

    threads = [threading.Thread(target=use, args=(mark,)) for mark in marks]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(refused) == 3
