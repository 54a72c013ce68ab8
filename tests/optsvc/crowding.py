"""Filling a database with more than a test has time to run."""

from dataclasses import replace

from optsvc.problems import local_problem
from tests.optsvc.studies import execute

DETAILS = {
    "trial_params": "param_name, param_value, distribution_json",
    "trial_values": "objective, value, value_type",
    "trial_user_attributes": "key, value_json",
    "trial_system_attributes": "key, value_json",
}


def copy_first_trial(db, study, count):
    """Bring a study that nobody is working on to `count` trials. Its first must be complete."""
    [study] = db.progress([study.uid])
    uid, own = f"uid = '{study.uid}'", f"study_id = {study.study_id}"
    first = execute(db, f"SELECT trial_id FROM trials WHERE {own} AND number = 0")
    is_new, added = f"t.{own} AND t.number >= {study.created}", count - study.created
    steps = execute(db, f"SELECT COUNT(*) FROM optsvc_changes WHERE {uid} AND number = 0")
    last = execute(db, f"SELECT revision FROM optsvc_studies WHERE {uid}")
    for statement in (
        f"""WITH RECURSIVE n(i) AS (SELECT {study.created} UNION ALL SELECT i + 1 FROM n
        WHERE i + 1 < {count}) INSERT INTO trials (number, study_id, state, datetime_start,
        datetime_complete) SELECT i, study_id, state, datetime_start, datetime_complete
        FROM n, trials WHERE trial_id = {first}""",
        *(
            f"""INSERT INTO {table} (trial_id, {columns}) SELECT t.trial_id, {columns}
            FROM trials t, {table} d WHERE {is_new} AND d.trial_id = {first}"""
            for table, columns in DETAILS.items()
        ),
        f"""INSERT INTO optsvc_changes SELECT uid,
        {last} + ROW_NUMBER() OVER (ORDER BY t.number, revision), time, t.trial_id, t.number,
        c.state, gains FROM trials t, optsvc_changes c WHERE {is_new} AND {uid} AND c.number = 0""",
        f"""UPDATE optsvc_studies SET revision = revision + {added * steps},
        complete = complete + {added}, created = {count} WHERE {uid}""",
    ):
        execute(db, statement)


def add_finished_studies(db, file, count):
    """Each with a budget of one trial, which is marked as spent."""
    one = local_problem(file, trials=1).submission()
    specs = (one.spec.model_copy(update={"name": f"finished-{n}"}) for n in range(count))
    db.submit([replace(one, spec=spec) for spec in specs])
    execute(db, "UPDATE optsvc_studies SET complete = 1 WHERE budget = 1")
