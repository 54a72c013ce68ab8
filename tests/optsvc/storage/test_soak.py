import sys

import pytest

from benchmarks.soak import Soak

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

FAULTS = (
    "left unfinished",
    "failed",
    "numbered twice",
    "miscounted",
    "read otherwise",
    "doubled",
    "wrong",
    "commands that died",
    "passwords shown",
)


def test_a_small_soak(storage, tmp_path, request):
    is_server = storage.startswith("postgresql")
    way = map(request.getfixturevalue, ["postgres", "pooler"] if is_server else [])
    found = Soak(tmp_path, storage, *way, trials=60, workers=2, kills=2, restarts=1, grace=3).run()
    assert (found["results"], found["kills"], found["pauses"]) == (60, 2, 1)
    for outage in "restarts", "silences", "read-only spells":
        assert found.get(outage, 0) == is_server
    assert found["dashboard answers"] and found["workers that stood down"] == 1
    assert {fault: found[fault] for fault in FAULTS} == dict.fromkeys(FAULTS, 0)
