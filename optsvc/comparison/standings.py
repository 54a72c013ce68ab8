"""Samplers compared over several problems."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from objectives.errors import InputError
from optsvc.comparison.friedman import Ranking, rank
from optsvc.comparison.problem_runs import ProblemRuns
from optsvc.comparison.significance import (
    LEVEL,
    Pair,
    compare_over_problems,
    rank_sum_p,
    superiority,
)


class Standings:
    def __init__(self, problems: Sequence[ProblemRuns], samplers: Sequence[str]) -> None:
        """A problem counts once each of the samplers has a run on it."""
        self.all_problems = [each for each in problems if each.runs]
        self.problems = [each for each in problems if each.merits.keys() >= set(samplers)]
        if not self.problems:
            raise InputError("no problem has a run of every sampler yet, so nothing is drawn.")
        medians = [{name: np.median(p.finals[name]) for name in samplers} for p in self.problems]
        self.ranking: Ranking = rank(pd.DataFrame(medians))
        self.samplers: list[str] = list(self.ranking.mean_ranks.index)
        """Best first."""

    @property
    def pairs(self) -> list[Pair]:
        """Who ends better."""
        return self._tests[0]

    @property
    def speed_pairs(self) -> list[Pair]:
        """Who reaches the targets sooner."""
        return self._tests[1]

    @property
    def ranks_differ(self) -> bool:
        """Friedman's test is an approximation, which errs too often on a few problems. So some
        pair must differ too, and the report as a whole stays within the level."""
        return self.ranking.p <= LEVEL and any(pair.differs for pair in self.pairs)

    @cached_property
    def fastest(self) -> str:
        """Whose runs most often reach the target before the others' runs do."""

        def lateness(problem: ProblemRuns) -> pd.Series:
            counts = problem.evaluations_to_target
            owners = np.repeat(list(counts), [len(own) for own in counts.values()])
            places = stats.rankdata(np.concatenate(list(counts.values()))) / (len(owners) + 1)
            return pd.Series(places).groupby(owners).mean()[self.samplers]

        return str(pd.concat(map(lateness, self.problems), axis=1).mean(axis=1).idxmin())

    def evaluations_to_target(self, sampler: str) -> np.ndarray:
        """Of its runs on all the problems."""
        return np.concatenate([each.evaluations_to_target[sampler] for each in self.problems])

    def wins_ties_losses(self, sampler: str, rival: str) -> tuple[int, int, int]:
        """Counts of problems, each tested alone."""
        wins, losses = self._wins[sampler, rival], self._wins[rival, sampler]
        return wins, len(self.problems) - wins - losses, losses

    @cached_property
    def ignore_the_seed(self) -> list[str]:
        """The samplers whose runs on a problem are really one run."""

        def repeats(problem: ProblemRuns, name: str) -> bool:
            first, *others = (run.values for run in problem.runs if run.sampler == name)
            varies = bool(others) and len(np.unique(first)) > 1
            return varies and all(np.array_equal(first, own, True) for own in others)

        return [name for name in self.samplers if any(repeats(p, name) for p in self.problems)]

    @cached_property
    def _tests(self) -> list[list[Pair]]:
        finals = [{name: p.finals[name] for name in self.samplers} for p in self.problems]
        speeds = [
            {name: -p.evaluations_to_target[name] for name in self.samplers} for p in self.problems
        ]
        return compare_over_problems(finals, speeds)

    @cached_property
    def _wins(self) -> Counter[tuple[str, str]]:
        wins: Counter[tuple[str, str]] = Counter()
        for problem in self.problems:
            for names in ((pair.ahead, pair.behind) for pair in self.pairs):
                a, b = (problem.finals[name] for name in names)
                if rank_sum_p(a, b) <= LEVEL:
                    wins[names if superiority(a, b) > 0.5 else (names[1], names[0])] += 1
        return wins
