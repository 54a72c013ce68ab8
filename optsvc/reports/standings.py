"""The report of a sampler comparison over several problems."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.reading.notes import counted
from objectives.record import Record
from optsvc.comparison.problem_runs import ProblemRuns
from optsvc.comparison.significance import LEVEL, Pair
from optsvc.comparison.standings import Standings
from optsvc.reports import standings_plots
from optsvc.reports.page import Block, Page, Section
from optsvc.reports.run_tables import failures, same_trials, targets
from optsvc.reports.tables import ReportTable, shown
from optsvc.reports.wording import listed
from optsvc.results.csv_files import write_csv
from optsvc.results.objects import CompareResult

UNTOLD = "cannot be told apart"


@dataclass(frozen=True)
class Design:
    """What was to be run."""

    subject: str
    planned: int
    """The number of runs."""
    unfinished: int
    missing: Mapping[str, str] = field(default_factory=dict)
    """Why a problem has no results."""
    records: Mapping[str, Record] = field(default_factory=dict)
    remark: str = ""


def write_standings_report(
    folder: Path, standings: Standings, design: Design, command: str
) -> CompareResult:
    problems, samplers = standings.problems, standings.samplers
    curves = _stacked(standings.all_problems, ProblemRuns.curves)
    runs = _stacked(standings.all_problems, ProblemRuns.rows)
    ranks = standings.ranking.mean_ranks.rename_axis("sampler").reset_index(name="mean_rank")
    for name, frame in ("curves", curves), ("runs", runs), ("ranks", ranks):
        write_csv(frame, folder / f"{name}.csv")
    counted_runs = runs[runs["problem"].isin([each.name for each in problems])]
    summary = _summary(standings, counted_runs)
    budgets = listed(map(str, sorted({each.budget for each in problems})))
    page = Page(
        f"Samplers compared on {design.subject}",
        [*_verdict(standings), _speed(standings), *_caveats(standings, design, counted_runs)],
        [
            Section("Ranks", [standings_plots.critical_difference(standings), summary]),
            Section("Convergence", standings_plots.convergence(standings)),
            Section("Which differences hold", _tests(standings)),
            Section("Final values", _final_values(standings, counted_runs)),
            Section("Evaluations to reach a target", [targets(problems, samplers)]),
            failures(standings.all_problems),
        ],
        command,
        # A page with one simulated record among its problems must say so.
        next((record for record in design.records.values() if record.simulated), None),
        settings={
            "Design": f"{budgets} evaluations a run, one at a time, without pruning. A failed "
            f"trial counts. Each problem has its own seeds. {design.remark}",
            **{f"Data of {name} (SHA-256)": own.digest for name, own in design.records.items()},
        },
    )
    page.write(folder)
    return CompareResult(
        folder=folder,
        conclusion=list(page.conclusion),
        summary=summary.frame,
        tables=page.frames,
        curves=curves,
        runs=runs,
        ranks=ranks,
    )


def _stacked(
    problems: Sequence[ProblemRuns], frame_of: Callable[[ProblemRuns], pd.DataFrame]
) -> pd.DataFrame:
    """`problem` comes last, so that the other columns stand where they do for one problem."""
    frames = pd.concat([frame_of(each).assign(problem=each.name) for each in problems])
    return frames[[*frames.columns.drop("problem"), "problem"]].reset_index(drop=True)


def _rivals(name: str, pairs: Sequence[Pair], samplers: Sequence[str]) -> list[list[str]]:
    """Those that it is shown to beat, those shown to beat it, and the rest."""
    wins = {(pair.ahead, pair.behind) for pair in pairs if pair.differs}
    beaten = [other for other in samplers if (name, other) in wins]
    ahead = [other for other in samplers if (other, name) in wins]
    return [beaten, ahead, [other for other in samplers if other not in (name, *beaten, *ahead)]]


def _verdict(standings: Standings) -> list[str]:
    ranks, samplers = standings.ranking.mean_ranks, standings.samplers
    leader, over = samplers[0], counted(len(standings.problems), "problem")
    has = "shares" if (ranks == ranks[leader]).sum() > 1 else "has"
    headline = f"{leader} {has} the best mean rank on {over}: {ranks[leader]:.2f} of {len(ranks)}."
    if not any(pair.differs for pair in standings.pairs):
        return [f"The samplers' final values {UNTOLD} with these problems and seeds.", headline]
    phrases = (
        "It ends better than {}.",
        "Run by run, it ends worse than {}.",
        f"It {UNTOLD} from {{}}.",
    )
    found = zip(phrases, _rivals(leader, standings.pairs, samplers), strict=True)
    worse, better, _ = _rivals("random", standings.pairs, samplers)
    return [
        " ".join([headline, *(phrase.format(listed(names)) for phrase, names in found if names)]),
        f"Shown to beat random search: {listed(better or ['none'])}."
        + (f" Worse than it: {listed(worse)}." if worse else ""),
    ]


def _speed(standings: Standings) -> str:
    leader, counts = standings.fastest, standings.evaluations_to_target(standings.fastest)
    if np.isinf(counts).all():
        return "No run reaches its target, so no sampler is shown to converge faster."
    beaten, ahead, level = _rivals(leader, standings.speed_pairs, standings.samplers)
    how = f"{np.isfinite(counts).mean():.0%} of its runs reach the target"
    if np.isfinite(median := np.median(counts)):
        how += f", the median run after {counted(round(median), 'evaluation')}"
    if ahead:
        but = f"{leader} leads overall, but run by run it is slower than {listed(ahead)}"
        return f"No sampler is shown to converge fastest: {but}."
    if not beaten:
        return f"No sampler is shown to converge fastest, though {leader} leads: {how}."
    if not level:
        return f"{leader} converges fastest: {how}."
    but = f"but {UNTOLD} from {listed(level)}"
    return f"{leader} converges faster than {listed(beaten)}, {but}: {how}."


def _caveats(standings: Standings, design: Design, runs: pd.DataFrame) -> list[str]:
    lines = [f"{name} is left out: {why}" for name, why in design.missing.items()]
    totals = runs.groupby("sampler")[["failed", "evaluations"]].sum()
    lines += [
        f"{failed} of the {evaluations} trials of {name} failed."
        for name, failed, evaluations in totals.itertuples()
        if 2 * failed > evaluations
    ]
    if standings.ignore_the_seed:
        lines.append(same_trials(standings.ignore_the_seed))
    if design.unfinished:
        lines.append(
            f"This is the state so far: {design.unfinished} of {design.planned} runs have not "
            "finished, and a problem counts once every sampler has a run on it. Rely on the final "
            "report: stopping once a difference shows makes false ones likelier."
        )
    return lines


def _summary(standings: Standings, runs: pd.DataFrame) -> ReportTable:
    samplers, groups = standings.samplers, runs.groupby("sampler")
    frame = pd.DataFrame({"Mean rank": standings.ranking.mean_ranks})
    frame[["Wins", "Ties", "Losses"]] = [
        np.sum([standings.wins_ties_losses(name, r) for r in samplers if r != name], axis=0)
        for name in samplers
    ]
    frame["Runs"] = groups.size()
    frame["Runs at the target"] = groups["evaluations_to_target"].count()
    if "test_r2" in runs and runs["test_r2"].notna().any():
        medians = runs.pivot_table("test_r2", "problem", "sampler", "median").dropna()
        frame["Mean rank by test R²"] = medians.rank(axis=1, ascending=False).mean()
    frame["Failed trials"] = groups["failed"].sum()
    frame["Median time (s)"] = groups["seconds"].median()
    caption = (
        "Each problem ranks the samplers by their median final values. Wins, ties and losses are "
        "against each other sampler on each problem."
    )
    formats = {"Mean rank": ".2f", "Mean rank by test R²": ".2f", "Median time (s)": "#.3g"}
    return ReportTable("summary", caption, frame.reset_index(names="Sampler"), formats)


def _tests(standings: Standings) -> list[Block]:
    def rows(pairs: Sequence[Pair], verdict: str) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Ahead": pair.ahead,
                "Behind": pair.behind,
                "A": pair.superiority,
                "p": pair.p,
                "Corrected p": pair.corrected_p,
                "Verdict": f"{pair.ahead} is {verdict}" if pair.differs else UNTOLD,
            }
            for pair in pairs
        )

    finals, speeds = rows(standings.pairs, "better"), rows(standings.speed_pairs, "faster")
    counts = [standings.wins_ties_losses(pair.ahead, pair.behind) for pair in standings.pairs]
    for place, heading in enumerate(["Wins", "Ties", "Losses"]):
        finals.insert(2 + place, heading, [each[place] for each in counts])
    method = (
        "For each pair, runs are ranked within each problem, and the rank sums are added: a "
        f"stratified Mann-Whitney test. Holm's correction over the {2 * len(finals)} tests of both "
        f"tables keeps the chance of any false verdict within {LEVEL:.0%}. Verdicts hold for these "
        "problems and this budget. A is how often a run of the sampler ahead beats a run of the "
        f"one behind on the same problem. A win or a loss is one problem's test at {LEVEL:.0%}, "
        "uncorrected, as papers count them: it takes at least 4 seeds, and chance alone gives up "
        "to one in twenty."
    )
    formats = {"A": ".2f", "p": "#.2g", "Corrected p": "#.2g"}
    return [
        method,
        ReportTable("pairwise-tests", "Every pair, by final values.", finals, formats),
        ReportTable("speed-tests", "Every pair, by evaluations to the target.", speeds, formats),
    ]


def _final_values(standings: Standings, runs: pd.DataFrame) -> list[Block]:
    frames = {each.name: each.final_values().loc[standings.samplers] for each in standings.problems}
    headings = {"runs": "Runs", "mean": "Mean", "sd": "SD", "median": "Median"}
    long = pd.concat(frames, names=["Problem", "Sampler"]).rename(columns=headings)
    if "test_r2" in runs:
        long["Median test R²"] = runs.groupby(["problem", "sampler"])["test_r2"].median()
    cells = {
        name: [f"{shown(row.mean, '#.4g')} ± {shown(row.sd, '#.3g')}" for row in own.itertuples()]
        for name, own in frames.items()
    }
    wide = pd.DataFrame.from_dict(cells, "index", columns=standings.samplers)
    wide.insert(0, "Problem", wide.index, allow_duplicates=True)
    what = listed(dict.fromkeys(each.value_label for each in standings.problems))
    formats = dict.fromkeys(["Mean", "Median", "Median test R²"], "#.5g") | {"SD": "#.3g"}
    caption = "The same with the medians. A run without a value ranks last, and leaves no mean."
    return [
        ReportTable("mean-and-sd", f"{what} at the end of a run: mean ± SD.", wide),
        ReportTable("final-values", caption, long.reset_index(), formats),
    ]
