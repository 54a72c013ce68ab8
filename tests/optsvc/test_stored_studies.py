"""`logs`, `export` and `delete`, and users' attributes in the table of trials."""

import csv
import json

import pytest
from optuna.trial import TrialState

import optsvc
from objectives.errors import InputError
from optsvc.cli.delete import delete
from optsvc.cli.export import export
from optsvc.cli.logs import logs
from optsvc.storage.store import blank_trial
from tests.optsvc.studies import complete, open_study, user_study

ATTRIBUTES = """
x = trial.suggest_float("x", 0, 1)
trial.report(x, 3)
trial.report(float("nan"), 4)
for name in "x", "attr_x", "value", "=heading":
    trial.set_user_attr(name, "=1+1")
trial.set_user_attr("sizes", {"层": [1, 2]})
trial.set_user_attr("file", os.fsdecode(b"caf\\xe9"))
if trial.number == 0:
    trial.set_user_attr("count", 2**60 + 1)
return x
"""


def end_trial(db, study, log, failure=None):
    lease, _ = db.claim(study.uid, "a worker")
    trial = blank_trial(lease.trial_id, -1, TrialState.FAIL if failure else TrialState.PRUNED)
    trial.user_attrs |= {"failure": failure} if failure else {}
    db.finish(lease, trial, {"log": log} if log else {})


def test_logs_are_shown_whole_and_as_plain_text(sqlite, tmp_path, capsys):
    study, storage = open_study(sqlite, user_study(tmp_path)), sqlite.shown_url
    end_trial(sqlite, study, b"\x1b[31m[red]epoch\x1b[0m\t1\r2\x1b]0;title\x07\xff\n")
    end_trial(sqlite, study, None)
    end_trial(sqlite, study, b"Traceback\n  line\n", "KeyError")
    end_trial(sqlite, study, None, "it ran past trial_time_limit")
    assert list(optsvc.logs(storage=storage)) == [0, 2, 3]
    assert optsvc.logs("study", failed=True, storage=storage) == {
        2: "Traceback\n  line\nFailed: KeyError",
        3: "Failed: it ran past trial_time_limit",
    }
    logs(trial=0, storage=storage)
    assert capsys.readouterr().out == "==> Trial 0 <==\n[red]epoch      1\n2 ]0;title \ufffd\n\n"
    with pytest.raises(InputError, match="no trial 4: it has 4"):
        logs(trial=4, storage=storage)


def test_export_holds_every_attribute_as_text(sqlite, tmp_path):
    stored = complete(sqlite, user_study(tmp_path, ATTRIBUTES, trials=2))
    table, whole = optsvc.export(storage=sqlite.shown_url, out=tmp_path / "out")
    row, _ = csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())
    x = stored.trials[0].value
    assert float(row["x"]) == float(row["value"]) == x
    assert {row[name] for name in ("attr_x", "attr_attr_x", "attr_value", "'=heading")} == {"'=1+1"}
    assert json.loads(row["sizes"]) == {"层": [1, 2]} and row["file"].startswith("caf")
    assert row["count"] == str(2**60 + 1)
    trial, _ = json.loads(whole.read_bytes())["trials"]
    assert trial["curve"] == [[3, x], [4, None]] and trial["attributes"]["x"] == "=1+1"
    assert trial["distributions"]["x"]["attributes"]["high"] == 1


@pytest.mark.parametrize("name", ["a.csv", "a.JSON"])
def test_export_replaces_only_an_export(name, sqlite, tmp_path):
    open_study(sqlite, user_study(tmp_path))
    for _ in range(2):
        export(out=tmp_path / name, storage=sqlite.shown_url)
    (tmp_path / name).write_bytes(b"{}")
    with pytest.raises(InputError, match="no earlier result"):
        export(out=tmp_path / name, storage=sqlite.shown_url)
    with pytest.raises(InputError, match=r"Give a \.csv file, a \.json file or a folder"):
        export(out=tmp_path / "a.xlsx", storage=sqlite.shown_url)


def test_delete_takes_only_what_is_meant(sqlite, tmp_path):
    file, storage = user_study(tmp_path), sqlite.shown_url
    first, second, third = (open_study(sqlite, file, seed=seed) for seed in range(3))
    sqlite.beat([("busy", 0, None)])
    sqlite.claim(third.uid, "busy")
    refusals = {"": "name the study", "study": "add --all", third.name: "is running"}
    for name, message in refusals.items():
        with pytest.raises(InputError, match=message):
            delete(name, storage=storage)
    assert optsvc.delete(first.name, storage=storage, confirm=lambda _: False) == []
    delete(first.name, storage=storage)
    sqlite.release("busy")
    assert optsvc.delete("study", every=True, storage=storage) == [second.name, third.name]
    assert not sqlite.progress()
