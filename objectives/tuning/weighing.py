"""How much each trial counts at each point. Arrays are [trial, point] unless stated."""

from dataclasses import dataclass

import numpy as np

LIKENESS = 0.05
"""Trials are alike where their mean squared difference is under this share of a usual error's."""
LEAST_WEIGHT = 0.03
"""A smaller share is not worth a fit."""


@dataclass(frozen=True)
class Rule:
    temperature: float
    """A trial whose MAE is larger by this share gets about 1 / e of the weight."""
    tuned_prior: float
    """Before any evidence, all tuned trials of the default model together count this many times as
    much as the untuned one. More trials do not change that."""
    family_prior: float
    """Likewise for all trials of each other family."""
    most_a_point: int
    most_in_all: int


WITH_HISTORY = Rule(0.25, tuned_prior=1.5, family_prior=0.15, most_a_point=8, most_in_all=16)
# From the loads alone, errors last for years and differ between families, so mixing gains more.
FROM_LOADS = Rule(0.3, tuned_prior=1, family_prior=0.3, most_a_point=6, most_in_all=10)


def cautious_gaps(log_maes: np.ndarray, reference: int | None) -> np.ndarray:
    """From [trial, period, point], NaN without readings: how far each is behind the reference
    trial, or else the median one. A point without any reading has no gaps.

    That is halfway from its mean over the periods to its worst, since a gain in one period alone
    seldom comes again.
    """
    usual = np.median(log_maes, axis=0) if reference is None else log_maes[reference]
    gaps = np.ma.masked_invalid(log_maes - usual)
    return ((gaps.mean(axis=1) + gaps.max(axis=1)) / 2).filled(0)


def novelty(errors: np.ndarray) -> np.ndarray:
    """From [trial, reading] of one point: 1 over the number of trials that forecast alike.

    A sampler repeats what did well, and the repeats are no further evidence.
    """
    products = errors @ errors.T
    squares = np.diag(products)
    apart = squares[:, None] + squares - 2 * products
    return 1 / np.exp(-np.maximum(apart, 0) / (LIKENESS * squares.min() + 1e-30)).sum(axis=1)


def choose_weights(gaps: np.ndarray, priors: np.ndarray, rule: Rule) -> np.ndarray:
    """Each prior times the evidence, on few enough trials to refit."""
    logs = np.log(priors) - gaps / rule.temperature
    full = np.exp(logs - logs.max(axis=0))
    full /= full.sum(axis=0)
    chosen = np.zeros(len(full), bool)
    for _ in range(min(rule.most_in_all, len(full))):
        # A point that is still ill served gains most, so that each gets trials that suit it.
        gains = np.log(full[chosen].sum(axis=0) + full + 1e-9).sum(axis=1)
        chosen[np.where(chosen, -np.inf, gains).argmax()] = True
    places = np.where(chosen[:, None], -logs, np.inf).argsort(axis=0, kind="stable").argsort(axis=0)
    kept = np.where(chosen[:, None] & (places < rule.most_a_point), full + 1e-300, 0)
    # The heaviest keeps its share, and the next ones stand in for those that are left out.
    heaviest = np.where(places == 0, kept, 0)
    others = kept - heaviest
    weights = heaviest + others * (1 - heaviest.sum(axis=0)) / np.maximum(
        others.sum(axis=0), 1e-300
    )
    weights[(weights < LEAST_WEIGHT) & (places > 0)] = 0
    return weights / weights.sum(axis=0)
