"""Run one study, refit its winner, and write its results."""

from pathlib import Path
from typing import Any

from objectives.errors import InputError
from optsvc.api.opening import Location, open_store
from optsvc.api.running import command_on, run, tell
from optsvc.config.plugins import LocalCode
from optsvc.config.specification import ANY_NUMBER, BUDGETS
from optsvc.config.study_file import GivenStudy, StudyFile, read_study
from optsvc.display.reporters import choose_reporter
from optsvc.display.spending import standing
from optsvc.events import Reporter
from optsvc.problems import describe_problem, local_problem
from optsvc.results.artifacts import best_artifacts
from optsvc.results.objects import TuneResult
from optsvc.results.out_folder import ARTIFACTS, check_folder, default_folder, writing_results
from optsvc.storage.store import StoredStudy


def tune(
    study: GivenStudy | StudyFile,
    *,
    name: str | None = None,
    storage: Location = None,
    out: Location = None,
    detach: bool = False,
    reporter: Reporter | None = None,
    command: str = "optsvc.tune, in Python",
    **search: Any,
) -> TuneResult | None:
    """Search for the best parameters. The same call again resumes the study.

    Args:
        study: A study file's path, a dict of the same shape, or a function of an Optuna trial.
        name: In place of the study file's name.
        storage: A PostgreSQL address or a SQLite file. By default it is `OPTSVC_STORAGE`, or
            else `runs/optsvc.db`.
        out: The folder for the results. By default it is one under `runs/`.
        detach: Submit the study for other workers, and return None at once.
        reporter: Receives notes and progress. By default they show in the terminal or notebook.
        command: How the results were made, to be quoted in them.
        search: Keys of `[search]`, such as `trials`, `sampler` or `direction`.

    Raises:
        InputError: The input is wrong, or no trial gave a result. The message says why.
    """
    reporter = choose_reporter(reporter)
    file = read_study(study, name, **search)
    problem = local_problem(file, **_replaced_trials(file, search, reporter))
    tell(reporter, file.notes)
    with open_store(storage, reporter, create=True) as store:
        if out and not detach:
            check_folder(Path(out))
        run(store, [problem], reporter, detach)
        if not detach:
            return conclude(store.load(problem.spec.name), file.code, out, reporter, command)
        words = ["--study", problem.spec.name, *(("--out", str(out)) if out else ())]
        words += LocalCode(plugins=file.code.plugins).worker_options(problem.spec.plugins) or ()
        reporter.note(f"Write the results with: {command_on(store, 'report', *words)}")
        return None


def _replaced_trials(file: StudyFile, flags: dict[str, Any], reporter: Reporter) -> dict[str, Any]:
    """A budget given as a flag takes the place of a file's only one, whatever its unit."""
    written = [key for key in BUDGETS if file.written.get(key) is not None]
    if not (file.search.has_budget and written == ["trials"] and flags.get("trials") is None):
        return {}
    reporter.note(
        f"The budget replaces the study file's trials = {file.search.trials}. "
        "To keep both, add --trials."
    )
    return {"trials": ANY_NUMBER}


def report(
    study: str | None = None,
    *,
    storage: Location = None,
    out: Location = None,
    plugins: Any = (),
    reporter: Reporter | None = None,
    command: str = "optsvc.report, in Python",
) -> TuneResult:
    """The results of a stored study as far as it has come. No trial is run.

    Args:
        study: The study's name, or its study file's. None will do if there is only one.
        storage: As for `tune`, like `out`, `reporter` and `command`.
        plugins: The study's models that are not installed: `FILE.py`, `FILE.py:NAME` or classes.
    """
    reporter = choose_reporter(reporter)
    code = LocalCode.named(plugins)
    with open_store(storage, reporter) as store:
        stored = store.load(study)
        if out:
            check_folder(Path(out))
        return conclude(stored, code, out, reporter, command)


def conclude(
    stored: StoredStudy, code: LocalCode, out: Location, reporter: Reporter, command: str
) -> TuneResult:
    # Plotting is slow to import, and a search should not wait for it to begin.
    from optsvc.reports.band_tables import bands_of
    from optsvc.reports.tune import write_tune_report
    from optsvc.results.outputs import rows_of, trial_table, write_outputs

    study, best = stored.progress, stored.best
    if study.state == "failed":
        raise InputError(f"every trial of '{study.name}' failed: {stored.failures()}")
    if not (best or stored.front):
        lack = "has met its constraints" if study.complete else "has completed"
        raise InputError(f"no trial of '{study.name}' {lack}; the study is {study.state}.")
    if study.failed:
        reporter.note(f"{study.failed} of the trials failed: {stored.failures()}")
    if study.state != "finished":
        reporter.note(f"The study is {study.state} at {standing(study)}.")
    elif study.evaluated >= study.budget < study.spec.length:
        reporter.note("Every configuration of the search space has been tried.")
    elif study.spec.search.has_budget:
        reporter.note(f"The search took {standing(study)}.")
    problem = describe_problem(stored.spec, stored.store.data, code)
    try:
        tell(reporter, problem.remarks(stored.trials))
    except InputError as error:
        raise InputError(f"cannot report '{study.name}': {error}") from None
    if problem.task:
        reporter.note("Refitting the result on the training and validation periods.")
    with code.pinned():
        outcome = problem.finish(stored.trials, stored.attached)
    bands = bands_of(outcome.forecaster) if outcome else None
    folder = Path(out) if out else default_folder(study.name, study.uid)
    with writing_results(folder, study.uid, reporter) as stage:
        write_outputs(stage, stored, problem, outcome, command)
        write_tune_report(stage, stored, problem, outcome, command, bands)
    trials = trial_table(stored).infer_objects()
    return TuneResult(
        study=study.name,
        state=study.state,
        best_params=outcome.best_params if outcome else best.params if best else None,
        best_value=best.value if best else None,
        best_trial=best.number if best else None,
        folder=folder,
        check_bands=bands,
        trials=trials,
        pareto=rows_of(stored.front, trials) if stored.front else None,
        metric_names=stored.spec.objective_labels if stored.front else None,
        outcome=outcome,
        artifacts={name: folder / ARTIFACTS / name for name in best_artifacts(stored)},
    )
