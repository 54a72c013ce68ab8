"""A stored study as files for other programs."""

import json
from pathlib import Path
from typing import Any

from optuna.distributions import distribution_to_json
from optuna.trial import FrozenTrial

from optsvc.results.artifacts import write_artifacts
from optsvc.results.csv_files import write_csv
from optsvc.results.destinations import check_is_folder, check_replaceable, not_ours
from optsvc.results.json_files import write_json
from optsvc.results.out_folder import folder_name, read_mark
from optsvc.results.outputs import trial_table
from optsvc.results.trial_logs import logs_of
from optsvc.storage.store import StoredStudy

FORMAT_VERSION = 1
_SUFFIXES = (".csv", ".json")


def write_export(stored: StoredStudy, out: Path) -> list[Path]:
    """Only an earlier export is replaced."""
    paths = {out.suffix.lower(): out}
    if out.suffix.lower() not in _SUFFIXES:
        check_is_folder(out, "a .csv file, a .json file or a folder")
        paths = {suffix: out / (folder_name(stored.spec.name) + suffix) for suffix in _SUFFIXES}
    table, whole = map(paths.get, _SUFFIXES)
    if whole and whole.exists() and not read_mark(whole, "exported_study"):
        raise not_ours(whole)
    artifacts = stored.store.artifact_names(stored.progress.uid)
    if whole and artifacts and out.suffix.lower() not in _SUFFIXES:
        paths["artifacts"] = folder = whole.with_name(f"{whole.stem}-artifacts")
        if folder.exists() and not whole.exists():
            raise not_ours(folder)
    if table:
        check_replaceable(table, ["number", "state", "value*"], inputs=())
        write_csv(trial_table(stored), table)
    if whole:
        write_json(_describe(stored, artifacts), whole)
    for number, names in artifacts.items() if "artifacts" in paths else ():
        write_artifacts(stored, number, names, folder / str(number))
    return list(paths.values())


def _describe(stored: StoredStudy, artifacts: dict[int, list[str]]) -> dict[str, Any]:
    logs, best = logs_of(stored, stored.trials), stored.best
    return {
        "format": FORMAT_VERSION,
        "exported_study": stored.spec.name,
        "state": stored.progress.state,
        "direction": stored.spec.written_direction,
        "best_trial": best and best.number,
        "front": stored.front and [trial.number for trial in stored.front],
        "spec": stored.spec.model_dump(mode="json"),
        "attributes": stored.store.attributes(stored.progress.study_id),
        "trials": [
            _describe_trial(t)
            | {"log": logs.get(t.number), "artifacts": artifacts.get(t.number, [])}
            for t in stored.trials
        ],
    }


def _describe_trial(trial: FrozenTrial) -> dict[str, Any]:
    times = {"started": trial.datetime_start, "ended": trial.datetime_complete}
    return {
        "number": trial.number,
        "state": trial.state.name,
        "values": trial.values,
        "params": trial.params,
        "distributions": {
            name: json.loads(distribution_to_json(distribution))
            for name, distribution in trial.distributions.items()
        },
        "curve": sorted(trial.intermediate_values.items()),
        "constraints": trial.constraints,
        "attributes": trial.user_attrs,
        **{name: time and time.astimezone().isoformat() for name, time in times.items()},
    }
