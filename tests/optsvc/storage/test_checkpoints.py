import pytest
from optuna.trial import TrialState

from optsvc.storage import checkpoints
from optsvc.storage.progress import MOST_DEATHS
from optsvc.storage.store import StoredCheckpoint
from tests.optsvc.studies import execute, open_study, result, states, stock, take, user_study

FIRST = StoredCheckpoint({"epoch": 1}, {"a": bytes(range(25)), "empty": b"", "b": b"\0%s'"})
SECOND = StoredCheckpoint({"epoch": 2}, {"a": b"second"})


@pytest.fixture
def study(db, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "PIECE_BYTES", 10)
    return open_study(db, user_study(tmp_path))


def rows(db):
    return execute(db, "SELECT count(*) FROM optsvc_attachments")


def test_only_the_holder_of_the_lease_replaces_a_checkpoint(db, study):
    lost = take(db, study, "lost")
    assert not lost.has_checkpoint and db.save_checkpoint(lost, FIRST)
    db.release("lost", "stopped answering")
    assert not db.save_checkpoint(lost, SECOND)
    successor, other = take(db, study, "successor"), take(db, study, "other")
    assert successor.has_checkpoint and db.load_checkpoint(successor) == FIRST
    assert not other.has_checkpoint and db.load_checkpoint(other) is None
    assert db.save_checkpoint(successor, SECOND) and not db.save_checkpoint(lost, FIRST)
    assert (db.load_checkpoint(successor), rows(db)) == (SECOND, 2)


def test_one_that_is_cut_off_leaves_the_last_whole_and_does_not_pile_up(db, study):
    lease = take(db, study, "a")
    db.save_checkpoint(lease, SECOND)
    for _ in range(3):
        with pytest.raises(TypeError):  # after its pieces, as it comes to its head
            db.save_checkpoint(lease, StoredCheckpoint({"no JSON": print}, FIRST.files))
    assert (db.load_checkpoint(lease), rows(db)) == (SECOND, 2 + 4)


def test_one_that_lacks_a_piece_is_not_given_out(db, study):
    db.save_checkpoint(lease := take(db, study, "a"), FIRST)
    execute(db, "DELETE FROM optsvc_attachments WHERE substr(name, 28) = '/1'")
    assert rows(db) == 4 and db.load_checkpoint(lease) is None


def test_it_goes_however_the_trial_ends(db, study):
    names = "complete", "pruned", "overdue", "foreign", "deleted"
    complete, pruned, *_ = leases = [take(db, study, name) for name in names]
    for lease in leases:
        db.save_checkpoint(lease, SECOND)
    db.finish(complete, result(complete, 1.0), {"log": b"stays"})
    ended = result(pruned, 1.0)
    ended.state = TrialState.PRUNED
    db.finish(pruned, ended)
    db.release("overdue", failure="ran too long")
    db.release("foreign")
    stock(db, study.name).ask()
    db.finish(last := take(db, study, "next"), result(last, 1.0))
    assert rows(db) == 1 + 2
    db.delete(study)
    assert rows(db) == 0


def test_a_trial_that_gets_on_is_never_abandoned(db, study):
    for worker in map(str, range(2 * MOST_DEATHS)):
        db.save_checkpoint(take(db, study, worker), SECOND)
        db.release(worker, "was killed")
    assert states(db.load(study.name).trials) == ["WAITING"]
    for worker in map(str, range(MOST_DEATHS - 1)):
        take(db, study, worker)
        db.release(worker, "was killed")
    assert (db.progress()[0].abandoned, rows(db)) == (1, 0)
