"""The convergence curves of the comparisons in a database, however far each run has come."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from optsvc.comparison.curves import best_so_far, common_budget, merits_after, quartiles, value_of
from optsvc.comparison.designs import comparison_of
from optsvc.storage.store import Progress, Store, StoredStudy

MOST_POINTS = 400


@dataclass(frozen=True)
class LiveComparison:
    """The runs on one problem."""

    name: str
    runs: Sequence[Progress]

    @property
    def sign(self) -> int:
        return 1 if self.runs[0].spec.maximize else -1

    @property
    def budget(self) -> int:
        return max(run.budget for run in self.runs)

    @property
    def is_over(self) -> bool:
        return all(run.is_over for run in self.runs)

    @property
    def by_sampler(self) -> dict[str, list[Progress]]:
        runs: dict[str, list[Progress]] = {}
        for run in self.runs:
            runs.setdefault(run.spec.search.sampler, []).append(run)
        return runs


@dataclass(frozen=True)
class SamplerCurve:
    sampler: str
    planned: int
    included: int
    """The runs that have come as far as `counts` goes."""
    counts: np.ndarray
    bands: np.ndarray
    """Their lower quartile, median and upper quartile after each of these counts of evaluations."""
    behind: list[tuple[np.ndarray, np.ndarray]]
    """The counts and best values of each run that is on its way there."""


def comparisons_among(studies: Sequence[Progress]) -> list[LiveComparison]:
    """Those under way first, and then the newest."""
    groups: dict[str, list[Progress]] = {}
    for study in studies:
        spec = study.spec
        named = spec.model_copy(update={"name": spec.first_name}) if spec.first_name else spec
        if name := comparison_of(named):
            groups.setdefault(name, []).append(study)
    found = [LiveComparison(name, runs) for name, runs in reversed(groups.items())]
    return sorted(found, key=lambda c: (c.is_over, not any(run.running for run in c.runs)))


class LiveCurves:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._best: dict[str, tuple[int, np.ndarray]] = {}
        """By uid: how many trials had finished, and the best value after each evaluation."""

    def of(self, comparison: LiveComparison) -> list[SamplerCurve]:
        """Only the runs that have moved since the last call are read."""
        known = self._best
        moved = [r for r in comparison.runs if known.get(r.uid, (-1,))[0] != _finished(r)]
        outlines = self._store.outlines([run.uid for run in moved]) if moved else {}
        for run in moved:
            evaluated = StoredStudy(self._store, run, outlines[run.uid]).evaluated
            values = np.array([value_of(trial) for trial in evaluated])
            known[run.uid] = _finished(run), best_so_far(values, run.spec.maximize)
        return [self._curve(comparison, *each) for each in comparison.by_sampler.items()]

    def _curve(self, comparison: LiveComparison, name: str, runs: list[Progress]) -> SamplerCurve:
        """Each sampler is cut by itself, so that its curve need not wait for the others."""
        bests, sign = [self._best[run.uid][1] for run in runs], comparison.sign
        own = list(zip(runs, bests, strict=True))
        reached = np.array([len(best) if r.can_go_on else comparison.budget for r, best in own])
        counts = _spaced(cut := common_budget(reached))
        merits = [
            merits_after(best, sign, counts)
            for best, count in zip(bests, reached, strict=True)
            if count >= cut > 0
        ]
        bands = quartiles(np.array(merits), sign) if merits else np.empty((3, 0))
        behind = [best for run, best in own if not run.is_over and 0 < len(best) < cut]
        lines = [(_spaced(len(best)), best[_spaced(len(best)) - 1]) for best in behind]
        return SamplerCurve(name, len(runs), len(merits), counts, bands, lines)


def _finished(run: Progress) -> int:
    return run.complete + run.pruned + run.failed


def _spaced(count: int) -> np.ndarray:
    return np.linspace(1, count, min(count, MOST_POINTS)).round().astype(int)
