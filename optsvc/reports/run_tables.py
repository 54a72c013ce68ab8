"""What the reports on one problem and on several both say of the runs."""

from collections.abc import Sequence

import pandas as pd

from optsvc.comparison.problem_runs import ProblemRuns
from optsvc.reports.page import Section
from optsvc.reports.tables import ReportTable
from optsvc.reports.wording import listed


def targets(problems: Sequence[ProblemRuns], samplers: Sequence[str]) -> ReportTable:
    frames = {
        each.name: each.reaching().loc[samplers].assign(target=each.target) for each in problems
    }
    headings = {
        "target": "Target",
        "arrived": "Runs that reach it",
        "median": "Median evaluations",
        "expected": "Expected evaluations",
    }
    frame = pd.concat(frames, names=["Problem", "Sampler"])[list(headings)].rename(columns=headings)
    caption = (
        "Unless one is given, the target is the value that half of all runs reach. The median is "
        "blank where half of a sampler's runs or more fall short. The expected number counts the "
        "evaluations of all its runs, up to the target, for each run that reaches it."
    )
    return ReportTable(
        "evaluations-to-target",
        caption,
        frame.reset_index().drop(columns=["Problem"] if len(problems) == 1 else []),
        {"Target": "#.5g", "Median evaluations": "g", "Expected evaluations": ".0f"},
    )


def failures(problems: Sequence[ProblemRuns]) -> Section:
    lines = {}
    failed = [(run, each) for each in problems for run in each.runs if run.failed]
    for run, problem in sorted(failed, key=lambda pair: pair[0].failed):
        where = f" on {problem.name}" if len(problems) > 1 else ""
        lines[run.sampler] = f"{run.sampler}{where}: {run.failure}"
    return Section("Why trials failed, in each sampler's worst run", list(lines.values()))


def same_trials(samplers: Sequence[str]) -> str:
    return (
        f"Every seed gave the same trials with {listed(samplers)}. Such runs are one run repeated, "
        "and the tests overstate what they show."
    )
