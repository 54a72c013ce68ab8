"""A study's trials as stock Optuna reads them, other programs' too, in a fraction of its time."""

from collections.abc import Sequence

from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import Connection, bindparam, select

from optsvc.storage.gains import apply_gains, blank_trial
from optsvc.storage.schema import trials
from optsvc.storage.trial_rows import read_details

_FROM_NUMBER = (
    select(*trials.c["trial_id", "number", "state"])
    .where(trials.c.study_id == bindparam("study"), trials.c.number >= bindparam("first"))
    .order_by(trials.c.number)
)


def read_stock_trials(
    connection: Connection, study_id: int, known: Sequence[FrozenTrial]
) -> list[FrozenTrial]:
    """Those of the `known` that had finished are not read again."""
    ended = {trial.number: trial for trial in known if trial.state.is_finished()}
    first = next(number for number in range(len(known) + 1) if number not in ended)
    rows = connection.execute(_FROM_NUMBER, {"study": study_id, "first": first}).all()
    fresh = {
        trial_id: blank_trial(trial_id, number, TrialState[state])
        for trial_id, number, state in rows
        if number not in ended
    }
    for trial_id, gains in read_details(connection, list(fresh)).items():
        apply_gains(fresh[trial_id], gains)
    return sorted([*ended.values(), *fresh.values()], key=lambda trial: trial.number)
