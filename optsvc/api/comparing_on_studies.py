"""Compare samplers on study files. Each run is a study in the database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from optsvc.api.comparison_request import Request
from optsvc.api.opening import Location, open_store
from optsvc.api.running import as_stored, run, submit, tell
from optsvc.comparison.designs import ignored_budgets, sampler_runs
from optsvc.comparison.runs import Comparison, NoResultsError
from optsvc.comparison.seeds import seed_offset
from optsvc.comparison.significance import fewest_seeds
from optsvc.comparison.standings import Standings
from optsvc.config.study_file import StudyFile
from optsvc.events import Reporter
from optsvc.problems import Problem
from optsvc.reports.compare import write_compare_report
from optsvc.reports.standings import Design, write_standings_report
from optsvc.reports.wording import listed
from optsvc.results.comparison_folder import ComparisonFolder, identities
from optsvc.results.objects import CompareResult
from optsvc.storage.store import Store


@dataclass(frozen=True)
class _Plan:
    """The runs on one study file."""

    file: StudyFile
    offset: int
    runs: list[Problem]

    @property
    def samplers(self) -> list[str]:
        return list(dict.fromkeys(each.spec.search.sampler for each in self.runs))

    def load(self, store: Store, reporter: Reporter) -> Comparison:
        comparison = Comparison.load(store, as_stored(store, self.runs, Reporter()))
        trials = [trial for stored in comparison.studies for trial in stored.trials]
        tell(reporter, comparison.problem.remarks(trials))
        if self.file.record:
            reporter.note(
                f"{self.file.name}: scoring each finished run's winner on the test period."
            )
        return comparison


def compare_on_studies(
    request: Request, files: Sequence[StudyFile], storage: Location
) -> CompareResult | None:
    reporter, plans = request.reporter, []
    for given in files:
        file, names = given.with_contenders("sampler", request.samplers)
        offset = seed_offset(file.name) if len(files) > 1 else 0
        plans.append(_Plan(file, offset, sampler_runs(file, names, request.seeds, offset)))
        notes = [*file.notes, *ignored_budgets(file)]
        tell(reporter, [f"{file.name}: {note}" if len(files) > 1 else note for note in notes])
    first = plans[0]
    with open_store(storage, reporter, create=not request.report_only) as store:
        kind = f"{first.file.name}-compare{first.file.search.trials}"
        stem = f"{kind}-{first.runs[0].short_subject}"
        stem += f"-and-{len(plans) - 1}-more" if len(plans) > 1 else ""
        folder = request.folder(stem, identities(chain.from_iterable(p.runs for p in plans)))
        if not request.report_only:
            tell(reporter, _advice(plans, request.seeds))
            _run(store, plans, reporter, request.detach)
            if request.detach:
                reporter.note(
                    "To draw it at any time, repeat this command with --report-only for --detach."
                )
                return None
        if len(plans) > 1:
            return _report_standings(request, store, plans, folder)
        comparison, target = first.load(store, reporter), first.file.search.target
        with folder.writing(reporter) as stage:
            result = write_compare_report(
                stage, comparison, request.command, folder.winners, target
            )
        return replace(result, folder=folder.path)


def _advice(plans: Sequence[_Plan], seeds: int) -> list[str]:
    lines = [
        f"{first.subject} leaves each sampler few choices. "
        "A single --model, such as svr, tells more."
        for first in (plan.runs[0] for plan in plans)
        if first.family_parameter
    ]
    if len(plans) == 1 and seeds < (needed := fewest_seeds(len(plans[0].samplers))):
        return [
            f"No difference between these samplers can show with fewer than {needed} seeds.",
            *lines,
        ]
    return lines


def _run(store: Store, plans: Sequence[_Plan], reporter: Reporter, detach: bool) -> None:
    """A worker serves one objective, so each file has its own turn."""
    if len(plans) > 1 and not detach:
        for plan in plans:  # a refusal comes at once, and other machines need not wait for a turn
            submit(store, plan.runs, Reporter())
    for plan in plans:
        if len(plans) > 1:
            reporter.note(f"On {plan.file.name}:")
        run(store, plan.runs, reporter, detach)


def _report_standings(
    request: Request, store: Store, plans: Sequence[_Plan], folder: ComparisonFolder
) -> CompareResult:
    problems, missing, unfinished = [], {}, 0
    for plan in plans:  # one at a time, since all their trials together could fill the memory
        try:
            comparison = plan.load(store, request.reporter)
        except NoResultsError as error:
            missing[plan.file.name] = str(error)
            continue
        unfinished += comparison.unfinished
        problems.append(comparison.as_numbers(folder.winners, plan.file.search.target, plan.offset))
    if not problems:
        raise NoResultsError(next(iter(missing.values())))
    subjects = dict.fromkeys(plan.runs[0].subject for plan in plans)
    design = Design(
        f"{len(plans)} studies" + (f" of {listed(subjects)}" if len(subjects) == 1 else ""),
        planned=sum(len(plan.runs) for plan in plans),
        unfinished=unfinished,
        missing=missing,
        records={plan.file.name: plan.file.record for plan in plans if plan.file.record},
    )
    standings = Standings(problems, plans[0].samplers)
    with folder.writing(request.reporter) as stage:
        result = write_standings_report(stage, standings, design, request.command)
    return replace(result, folder=folder.path)
