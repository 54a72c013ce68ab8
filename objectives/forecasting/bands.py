"""Prediction bands, the same for every model, from its errors on readings it was not fitted on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from objectives.errors import InputError
from objectives.features.latest_readings import latest
from objectives.lags import smooth

DEFAULT_LEVEL = 0.95
LEAST_FREEDOM = 3.0
"""A steady offset counts as a single error, and Student's t for one error says nothing useful."""
SPELL_DAYS = (25, 120)
"""Errors come in spells that last about as long as the lead, within these limits."""
LEAST_SCALE = 1e-9
"""So that rounding does not put a point that never moves outside its band."""
MOST_QUANTILES = 2.5
"""An error counts up to this multiple of the 90th percentile, as a mistyped load can cause any."""
RECENT_DAYS, HELD_OUT_DAYS = 180, 60
"""New errors are forgotten over the first. Beside them the held-out ones count as the second."""
MOST_DAYS_A_READING, MOST_WIDTHS = 30, 3
SMALLER_BY_CHANCE, LARGER_BY_CHANCE = 1.15, 1.08
"""Recent errors within these factors of those expected leave a band as it is."""
STRETCH_POWER = 1.5
"""Errors come in bursts, so a band is quicker to stretch than to shrink."""


@dataclass(frozen=True)
class Bands:
    """Both arrays are [lead, point], from a lead of one day to the longest that was measured.

    A lead is the number of days since the newest reading that a prediction draws on.
    """

    scale: np.ndarray
    """The root mean square error."""
    freedom: np.ndarray
    """How many independent errors the scale is worth."""
    follows_errors: bool | np.ndarray = False
    """Whether `stretch` applies. It does not in version 1 of the model folder."""

    @classmethod
    def from_loads(cls, errors: np.ndarray) -> Bands:
        """[day, point]. There is one error a reading, so all leads share a band."""
        reach = MOST_QUANTILES * np.nanquantile(np.abs(errors), 0.9, axis=0)
        errors = np.clip(errors, -reach, reach)
        scale, freedom = np.array([_summarise(column[None], np.inf) for column in errors.T]).T
        return cls(np.tile(scale, (len(errors), 1)), np.tile(freedom, (len(errors), 1)))

    @classmethod
    def with_history(cls, errors: np.ndarray, leads: np.ndarray) -> Bands:
        """Both are [attempt, day, point]."""
        every_lead = np.log(np.arange(1, errors.shape[1] + 1))
        scale, freedom = np.empty((2, *errors.shape[1:]))
        for point in range(errors.shape[-1]):
            lead, *measured = np.array(list(_by_lead(errors[..., point], leads[..., point]))).T
            for table, values in zip((scale, freedom), measured, strict=True):
                table[:, point] = np.interp(every_lead, np.log(lead), values)
        return cls(scale, freedom, follows_errors=True)

    @classmethod
    def joined(cls, columns: Sequence[tuple[Bands, int]], leads: int, like: Bands) -> Bands:
        """One point of each, by its place. A shorter table goes on as `half_widths` would."""
        every, scale, freedom = np.arange(1, leads + 1), [], []
        for bands, place in columns:
            measured = np.minimum(every, len(bands.scale))
            scale.append(bands.scale[measured - 1, place] * np.sqrt(every / measured))
            freedom.append(bands.freedom[measured - 1, place])
        return replace(like, scale=np.column_stack(scale), freedom=np.column_stack(freedom))

    def half_widths(self, leads: np.ndarray, level: float = DEFAULT_LEVEL) -> np.ndarray:
        """For leads [day, point]. A band never narrows with the lead, and past the longest
        measured lead it grows as a random walk would."""
        if not 0.5 <= level < 1:
            raise InputError(f"the band level is {level:g}. Give a share from 0.5 to under 1.")
        measured = np.clip(leads, 1, len(self.scale)).astype(int)
        scale, freedom = (each[: measured.max(initial=1)] for each in (self.scale, self.freedom))
        widths = np.maximum.accumulate(scale * stdtrit(freedom, (1 + level) / 2))
        growth = np.sqrt(np.maximum(leads / len(self.scale), 1))
        return np.take_along_axis(widths, measured - 1, 0) * growth

    def recent_sizes(self, errors: np.ndarray, leads: np.ndarray) -> np.ndarray:
        """[day + 1, point] from [day, point]: the root mean square of the errors before each day,
        over what the bands expect."""
        widths = np.minimum(np.nan_to_num(np.abs(errors)) / self.half_widths(leads), MOST_WIDTHS)
        # A reading stands for the days since the one before.
        days = np.minimum(latest(errors)[1][:-1], MOST_DAYS_A_READING) * ~np.isnan(errors)
        squares, total = (
            HELD_OUT_DAYS + RECENT_DAYS * smooth(each, RECENT_DAYS)
            for each in (days * (ndtri((1 + DEFAULT_LEVEL) / 2) * widths) ** 2, days)
        )
        return np.nan_to_num(latest(np.where(days, np.sqrt(squares / total), np.nan))[0], nan=1)


def stretch(recent_sizes: np.ndarray, leads: np.ndarray, horizon: int) -> np.ndarray:
    """The factor on a band, as the held-out period may have been calmer or wilder than the years
    that follow. Small errors at short leads say little of long ones, so there it shrinks less."""
    trust = np.minimum((horizon + MOST_DAYS_A_READING) / np.maximum(leads, 1), 1)
    shrunk = np.minimum(SMALLER_BY_CHANCE * recent_sizes, 1) ** trust
    return shrunk * np.maximum(recent_sizes / LARGER_BY_CHANCE, 1) ** STRETCH_POWER


def _by_lead(errors: np.ndarray, leads: np.ndarray) -> Iterator[tuple[float, float, float]]:
    """Mean lead, scale and freedom of one point's errors, in classes of doubling lead.

    A class is widened until it holds half of the readings, so that no few of them decide.
    """
    made = ~np.isnan(errors)
    shortest = 0
    for longest in (2**power for power in range(int(leads.max()).bit_length() + 1)):
        chosen = made & (leads > shortest) & (leads <= longest)
        if 2 * chosen.any(axis=0).sum() >= made.any(axis=0).sum():
            lead = leads[chosen].mean()
            yield (lead, *_summarise(np.where(chosen, errors, np.nan), lead))
            shortest = longest


def _summarise(errors: np.ndarray, lead: float) -> tuple[float, float]:
    """Scale and freedom of [attempt, day]. Errors are not centred: an offset is an error too.

    The next period will differ from this one, which tuning has also flattered. So however dense
    the readings, the scale is taken to be as uncertain as one from an error per spell.
    """
    spells = errors.shape[1] / np.clip(lead, *SPELL_DAYS)
    errors = errors[:, ~np.isnan(errors).all(axis=0)]
    scale = np.sqrt(np.nanmean(errors**2, axis=0).mean())
    freedom = 1 / (1 / _independent_count(np.nanmean(errors, axis=0)) + 1 / spells)
    return max(scale, LEAST_SCALE), max(freedom, LEAST_FREEDOM)


def _independent_count(errors: np.ndarray) -> float:
    """What a run of autocorrelated errors is worth for their mean square (Satterthwaite).

    The autocorrelation is summed until it first reaches zero, since the rest is mostly noise.
    """
    covariance = np.correlate(errors, errors, "full")[len(errors) - 1 :]
    positive = covariance[1 : np.argmax(np.append(covariance, 0) <= 0)]
    return len(errors) / (1 + 2 * ((positive / covariance[0]) ** 2).sum())
