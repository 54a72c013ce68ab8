"""One point's readings split into parts, each time from the past alone.

A span is the days up to one reading, with straight lines between readings. Since it ends on a
reading, no later one shapes it, and it serves every origin until the next reading.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from objectives.cache import Cache
from objectives.model import State
from objectives.models.neural.decomposition.clusters import correlations, regular_parts
from objectives.models.neural.decomposition.denoise import denoise, noise_level
from objectives.models.neural.decomposition.mode_search import choose_modes
from objectives.models.neural.decomposition.vmd import Modes, vmd

SEARCH_SPANS, CLUSTER_SPANS = 12, 256
TAIL_STEP = 32
"""Tails are cached in multiples of this many days, so trials with other windows share them."""
DAYS_PER_BLOCK = 4096
"""Of each part, in one cached block: with ten modes, under 200 kB."""
SPLITTERS_CACHED, BLOCKS_CACHED = 256, 1024


class Denoising(NamedTuple):
    threshold: str
    wavelet: str
    levels: int


class PointReadings(NamedTuple):
    """One point's readings, as bytes so that they can key a cache."""

    days: bytes
    values: bytes

    @classmethod
    def of(cls, days: np.ndarray, values: np.ndarray) -> PointReadings:
        return cls(days.astype(float).tobytes(), values.astype(float).tobytes())

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.frombuffer(self.days), np.frombuffer(self.values)

    def spans(self, readings: np.ndarray, length: int) -> np.ndarray:
        """[reading, day] for the readings with these numbers. Days before the first
        reading take its value."""
        days, values = self.arrays()
        return np.interp(days[readings, None] + np.arange(1 - length, 1), days, values)

    def search_spans(self, length: int) -> np.ndarray:
        """A few spans from all over the series, each about its mean."""
        spans = self.spans(_evenly(len(self.arrays()[0]), SEARCH_SPANS), length)
        return spans - spans.mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class Splitter:
    """All that is fixed on the fitted period."""

    span: int
    alpha: int
    centres: tuple[float, ...]
    """Where the modes of every span start, so that a mode means the same from day to day."""
    noise: float
    correlations: tuple[tuple[float, ...], ...]
    regular: tuple[bool, ...]

    @classmethod
    def fit(cls, readings: np.ndarray, factors: np.ndarray, span: int, cache: Cache) -> Splitter:
        """From [day], NaN where unread, and the HST factors [day, factor]."""
        days = np.flatnonzero(~np.isnan(readings))
        fit = cache.remembering(_fit, SPLITTERS_CACHED)
        return fit(PointReadings.of(days, readings[days]), factors[days].tobytes(), span)

    def split(self, spans: np.ndarray, denoising: Denoising) -> tuple[np.ndarray, np.ndarray]:
        """[span, part, day] twice: adding up to the spans, and with the random parts denoised."""
        parts = _about_mean(spans, np.array(self.centres), self.alpha).parts
        random, denoised = ~np.array(self.regular), parts.copy()
        if random.any():
            # The newest day stays as read: only later days could tell its noise from a real move.
            denoised[:, random, :-1] = denoise(parts[:, random], self.noise, *denoising)[..., :-1]
        return parts, denoised

    def windows(
        self,
        readings: np.ndarray,
        origins: np.ndarray,
        length: int,
        denoising: Denoising,
        cache: Cache,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Targets and inputs, from readings [day] that are NaN where unread.

        The targets [day, part] are the newest values of each reading's parts, and add up to it.
        They are zero where no origin is near. The inputs [origin, length, part] are the denoised
        parts of the last span before each origin, held since its end, and zero without one.
        """
        days = np.flatnonzero(~np.isnan(readings))
        last = np.searchsorted(days, origins) - 1
        known = np.flatnonzero(last >= 0)
        kept = min(self.span, -(-length // TAIL_STEP) * TAIL_STEP)
        size = -(-DAYS_PER_BLOCK // kept)
        targets = np.outer(0 * readings, self.regular)
        inputs = np.zeros((len(origins), length, len(self.regular)), np.float32)
        split_block = cache.remembering(_block, BLOCKS_CACHED)
        for start in np.unique(last[known] // size) * size:
            block = days[start : start + size]
            reach = days[max(np.searchsorted(days, block[0] - self.span) - 1, 0) : start + size]
            series = PointReadings.of(reach - reach[0], readings[reach])
            targets[block], tails = split_block(self, series, len(block), kept, denoising)
            served = np.flatnonzero(last // size * size == start)
            waited = origins[served] - 1 - days[last[served]]
            columns = np.minimum(np.arange(kept - length, kept) + waited[:, None], kept - 1)
            inputs[served] = tails[last[served, None] - start, :, columns]
        return targets, inputs

    def state(self) -> State:
        return {name: np.array(value) for name, value in vars(self).items()}

    @classmethod
    def restore(cls, state: State) -> Splitter:
        return cls(
            state["span"].item(),
            state["alpha"].item(),
            tuple(state["centres"].tolist()),
            state["noise"].item(),
            tuple(map(tuple, state["correlations"].tolist())),
            tuple(state["regular"].tolist()),
        )


def _about_mean(spans: np.ndarray, centres: np.ndarray, alpha: float) -> Modes:
    """The mean goes to the slowest mode whole, so an instrument's zero changes nothing else."""
    mean = spans.mean(axis=1, keepdims=True)
    modes = vmd(spans - mean, centres, alpha)
    modes.parts[:, 0] += mean
    return modes


def _evenly(total: int, count: int) -> np.ndarray:
    return np.unique(np.linspace(total - 1, 0, count, endpoint=False).astype(int))


def _fit(series: PointReadings, factors: bytes, span: int) -> Splitter:
    days, values = series.arrays()
    spans = series.search_spans(span)
    count, alpha = choose_modes(spans)
    centres = np.median(vmd(spans, np.zeros(count), alpha).centres, axis=0)
    sample = _evenly(len(days), CLUSTER_SPANS)
    ends = _about_mean(series.spans(sample, span), centres, alpha).parts[..., -1]
    correlated = correlations(ends, np.frombuffer(factors).reshape(len(days), -1)[sample])
    return Splitter(
        span,
        alpha,
        tuple(centres.tolist()),
        noise_level(days, values),
        tuple(map(tuple, correlated.tolist())),
        tuple(regular_parts(correlated).tolist()),
    )


def _block(
    splitter: Splitter, series: PointReadings, count: int, kept: int, denoising: Denoising
) -> tuple[np.ndarray, np.ndarray]:
    """For the last `count` readings: their parts' newest values, and their denoised tails."""
    parts, denoised = splitter.split(series.spans(np.arange(-count, 0), splitter.span), denoising)
    return parts[..., -1].astype(np.float32), denoised[..., -kept:].astype(np.float32)
