"""Submit studies, run local workers on them, and follow them to their end."""

import shlex
from collections.abc import Sequence

from objectives.errors import InputError
from optsvc.api.long_search import warning_if_long
from optsvc.api.pace import Pace
from optsvc.api.start_from import submission_of
from optsvc.display.spending import standing
from optsvc.events import Reporter
from optsvc.problems import Problem
from optsvc.storage.store import Progress, Store
from optsvc.workers.following import follow
from optsvc.workers.processes import default_workers


def as_stored(store: Store, problems: Sequence[Problem], reporter: Reporter) -> list[Problem]:
    """The problems, with the stored ones' present names and the defaults that they began with."""
    renamed = {study.spec.first_name: study.name for study in store.progress()}
    problems = [p.renamed(renamed[p.spec.name]) if p.spec.name in renamed else p for p in problems]
    stored = {s.name: s for s in store.named([problem.spec.name for problem in problems])}
    problems = [
        p.on_stored_data(stored[p.spec.name].spec, store.data) if p.spec.name in stored else p
        for p in problems
    ]
    begun = [study.spec for study in stored.values() if study.has_results or study.running]

    def under_stored_defaults(problem: Problem) -> Problem:
        if begun:
            return problem.continuing(begun)
        # With no result to lose, a study that cannot go on as it was submitted starts afresh.
        if (own := stored.get(problem.spec.name)) and own.can_go_on:
            continued = problem.continuing([own.spec])
            if not (continued.spec.differences(own.spec) or continued.why_incomparable()):
                return continued
        return problem

    continued = [under_stored_defaults(problem) for problem in problems]
    tell(reporter, [note for problem in (*problems, *continued) for note in problem.notes])
    return continued


def submit(store: Store, problems: Sequence[Problem], reporter: Reporter) -> list[Progress]:
    """Create, resume or extend each study. If one is refused, none is submitted."""
    problems = as_stored(store, problems, reporter)
    stored = {study.name: study for study in store.named([p.spec.name for p in problems])}
    submissions = [submission_of(p, stored.get(p.spec.name), store, reporter) for p in problems]
    wants_trials = any(
        spec.name not in stored
        or stored[spec.name].can_go_on
        or spec.search.allows_more_than(stored[spec.name].spec.search)
        for spec in (problem.spec for problem in problems)
    )
    for problem in problems if wants_trials else ():
        if reason := problem.why_incomparable():
            raise InputError(f"study '{problem.spec.name}' cannot go on: {reason}")
    return store.submit(submissions)


def run(
    store: Store, problems: Sequence[Problem], reporter: Reporter, detach: bool = False
) -> list[Progress]:
    """The problems come from one study file, so they share their code and number of workers."""
    code, wanted = problems[0].code, problems[0].spec.search.workers
    worker_options = code.worker_options({label for p in problems for label in p.spec.plugins})
    if (detach or wanted == 0) and worker_options is None:
        raise InputError(
            "a function or class given in Python runs only on local workers. For other workers, "
            "put it in a file and name it as FILE.py:NAME."
        )
    studies = submit(store, problems, reporter)
    left = sum(study.expected - study.evaluated for study in studies if not study.is_over)
    done = sum(study.evaluated for study in studies)
    what = f"Study {studies[0].name}" if len(studies) == 1 else f"{len(studies)} studies"
    if len(studies) == 1 and studies[0].spec.search.has_budget:
        reporter.note(f"{what}: {standing(studies[0])} so far.")
    else:
        reporter.note(f"{what}: {left} trials to run" + (f", {done} done before." if done else "."))
    if all(study.is_over for study in studies):
        return studies
    workers = 0 if detach else min(default_workers() if wanted is None else wanted, left)
    reporter.note(f"Dashboard: {command_on(store, 'dashboard')}")
    if not workers:
        reporter.note(f"Start workers with: {command_on(store, 'worker', *worker_options or ())}")
    if detach:
        return studies
    pace = Pace(store, studies, problems[0].describe_best)
    try:
        reporter.progress(pace.measure(studies))
        with warning_if_long(problems, studies, workers, reporter) as watch:

            def on_progress(now: Sequence[Progress]) -> None:
                watch(now)
                reporter.progress(pace.measure(now))

            return follow(store, studies, code, workers, reporter, on_progress)
    except (KeyboardInterrupt, SystemExit):
        reporter.note("Interrupted. Finished trials are kept, and the same command carries on.")
        raise
    finally:
        reporter.end_progress()


def command_on(store: Store, *words: str) -> str:
    """A command on this database for the user to copy."""
    storage = () if store.is_default else ("--storage", store.shown_url)
    password = "  (with the password in PGPASSWORD)" if store.has_password else ""
    return shlex.join(["optsvc", *words, *storage]) + password


def tell(reporter: Reporter, lines: Sequence[str]) -> None:
    for line in dict.fromkeys(lines):
        reporter.note(line)
