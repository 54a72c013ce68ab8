"""What the report of a search with several objectives says of its Pareto front."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from optuna.trial import FrozenTrial, TrialState

from objectives.reading.notes import counted
from optsvc.comparison.runs import value_of
from optsvc.reports import search_plots
from optsvc.reports.front_plots import TradeOff, front_plots, hypervolume_plot
from optsvc.reports.page import Block, Section
from optsvc.reports.sampler_looks import sampler_looks
from optsvc.reports.tables import ReportTable, shown
from optsvc.reports.wording import listed
from optsvc.results.excerpts import evenly
from optsvc.storage.store import StoredStudy
from samplers.core.ranking import is_feasible

MOST_ROWS = 20
MOST_PARAMETERS = 8


def front_conclusion(stored: StoredStudy, front: Sequence[FrozenTrial]) -> list[str]:
    complete = _complete(stored)
    headline = (
        f"The Pareto front holds {len(front)} of {counted(len(complete), 'completed trial')}."
    )
    spans = []
    for index, (label, maximized) in enumerate(_objectives(stored)):
        values = sorted((trial.values[index] for trial in front), reverse=maximized)
        best, worst = shown(values[0]), shown(values[-1])
        span = f"is {best}" if best == worst else f"runs from {best} to {worst}"
        way = "maximized" if maximized else "minimized"
        spans.append(f"{label} ({way}) {span}")
    text = f"Along it, best first, {listed(spans)}. "
    text += "No feasible trial beats one of these on an objective without losing on another."
    if broken := sum(not is_feasible(trial) for trial in complete):
        text += f" {counted(broken, 'trial')} broke a constraint, and cannot be on it."
    return [headline, text]


def front_sections(stored: StoredStudy, front: Sequence[FrozenTrial]) -> list[Section]:
    objectives = enumerate(_objectives(stored))
    return [
        Section("The front", [*_pictures(stored, front), _table(stored, front)]),
        *(
            Section(f"{label} alone", _alone(stored, at, label, up))
            for at, (label, up) in objectives
        ),
    ]


def _objectives(stored: StoredStudy) -> list[tuple[str, bool]]:
    """Each one's label, and whether it is maximized."""
    ways = zip(stored.spec.objective_labels, stored.spec.search.directions, strict=True)
    return [(label, way == "maximize") for label, way in ways]


def _colour(stored: StoredStudy) -> str:
    sampler = stored.spec.search.sampler
    return sampler_looks([sampler])[sampler].colour


def _complete(stored: StoredStudy) -> list[FrozenTrial]:
    return [trial for trial in stored.trials if trial.state == TrialState.COMPLETE]


def _pictures(stored: StoredStudy, front: Sequence[FrozenTrial]) -> list[Block]:
    labels, maximized = zip(*_objectives(stored), strict=True)
    complete, optimal = _complete(stored), {trial.number for trial in front}
    groups = (
        front,
        [trial for trial in complete if is_feasible(trial) and trial.number not in optimal],
        [trial for trial in complete if not is_feasible(trial)],
    )
    arrays = [np.reshape([trial.values for trial in group], (-1, len(labels))) for group in groups]
    finite = [rows[np.isfinite(rows).all(axis=1)] for rows in arrays]
    values = TradeOff(labels, maximized, *finite)
    blocks: list[Block] = [*front_plots(values)] if len(values.front) else []
    if len(values.front) > 1:
        feasible = {t.number: t.values for t in complete if is_feasible(t)}
        rows = pd.DataFrame.from_dict(feasible, orient="index").sort_index()
        blocks.append(
            hypervolume_plot(values, rows[np.isfinite(rows).all(axis=1)], _colour(stored))
        )
    if left_out := len(complete) - sum(map(len, finite)):
        blocks.append(f"Not drawn: {counted(left_out, 'trial')} with an infinite value.")
    return blocks


def _table(stored: StoredStudy, front: Sequence[FrozenTrial]) -> ReportTable:
    rows, labels = evenly(front, MOST_ROWS), stored.spec.objective_labels
    names = list(dict.fromkeys(name for trial in rows for name in trial.params))
    columns = [
        ("Trial", [trial.number for trial in rows]),
        *((label, [trial.values[at] for trial in rows]) for at, label in enumerate(labels)),
        *((name, [trial.params.get(name) for trial in rows]) for name in names[:MOST_PARAMETERS]),
    ]
    by_heading: dict[str, list[Any]] = {}
    for heading, cells in columns:
        while heading in by_heading:  # a parameter may be called like an objective
            heading += " (parameter)"
        by_heading[heading] = cells
    caption = f"The front, in order of {labels[0]}."
    if len(rows) < len(front):
        caption += f" These are {len(rows)} of its {len(front)} trials, at equal steps."
    if len(names) > MOST_PARAMETERS:
        caption += f" The first {MOST_PARAMETERS} of {len(names)} parameters are shown."
    return ReportTable("front", f"{caption} pareto.csv has it whole.", pd.DataFrame(by_heading))


def _alone(stored: StoredStudy, index: int, label: str, maximized: bool) -> list[Block]:
    """The search as if this were its only objective."""
    trials = list(map(copy, stored.evaluated))
    for trial in trials:
        trial.values = trial.values and [trial.values[index]]
    usable = [trial for trial in trials if np.isfinite(value_of(trial))]
    if len(set(map(value_of, usable))) < 2:
        return []
    colour = _colour(stored)
    plots = [replace(search_plots.convergence(trials, maximized, label, colour), height=2.2)]
    varied = {
        name for t in usable for name, range_ in t.distributions.items() if not range_.single()
    }
    if len(varied) > 1 and len(usable) >= search_plots.LEAST_FOR_IMPORTANCE:
        plots.append(search_plots.importance(usable, maximized))
    return [replace(plot, name=f"{plot.name}-{index}") for plot in plots]
