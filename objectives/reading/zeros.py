"""Zeros that are readings, and zeros that a spreadsheet's formula shows for an empty cell."""

import numpy as np

LEAP = 3  # times the usual step from one reading to the next
LEAST_LEAPS = 6  # to zero or back, before zeros are taken for blanks
LONGEST_PAUSE = 6  # readings between the blanks of one stretch, as from weekend to weekend
LEAPING_SHARE = 1 / 3  # of the runs of zeros in a stretch of blanks


def are_blanks(values: np.ndarray, known: np.ndarray, ended: int = 0) -> np.ndarray:
    """Readings leap to a blank and back, whereas a joint reaches zero by its usual steps.

    `values` are in order of time. With `known` values from earlier they are new, and a point
    that stays at zero keeps those zeros: it may have failed. The last `ended` values lie in rows
    that nobody has filled in yet, and say nothing of that.
    """
    zero, blanks = values == 0, np.zeros(len(values), bool)
    readings = values[~zero]
    steps = np.abs(np.diff(np.concatenate([known, readings])))
    if not zero.any() or not len(readings) or not steps.any():
        return blanks
    starts, stops = np.flatnonzero(np.diff(np.r_[False, zero, False])).reshape(-1, 2).T
    places = np.cumsum(~zero)[starts]
    # [run, 4]: two readings before each run of zeros, and two after it.
    around = np.pad(readings, 2, constant_values=np.nan)[places[:, None] + np.arange(4)]
    crossing = around[:, 1] * around[:, 2] < 0
    leaping = ~crossing & _are_far(around, np.median(steps[steps > 0]))
    if (leaping & (starts > 0)).sum() + (leaping & (stops < len(values))).sum() < LEAST_LEAPS:
        return blanks
    # Amid blanks, a zero is a blank even where the point happens to be near zero.
    pauses = np.diff(places, prepend=-np.inf, append=np.inf)
    stretch = np.cumsum(pauses[:-1] > LONGEST_PAUSE)
    leaps, runs = np.bincount(stretch, leaping), np.bincount(stretch)
    amid_blanks = ((2 * leaps >= LEAST_LEAPS) & (leaps >= LEAPING_SHARE * runs))[stretch]
    passing = crossing & (stops - starts == 1) & (np.minimum(pauses[:-1], pauses[1:]) > 1)
    is_blank = leaping | (amid_blanks & ~passing)
    blanks[zero] = np.repeat(is_blank, stops - starts)
    if len(known) and zero[-1]:
        usual = (stops - starts)[:-1][stretch[:-1] == stretch[-1]].max(initial=0)
        if len(values) - ended - starts[-1] > usual:
            blanks[starts[-1] : len(values) - ended] = False
    return blanks


def _are_far(around: np.ndarray, usual_step: float) -> np.ndarray:
    earlier, before, after, later = around.T
    # The pace just there counts too, since a joint moves fastest in mid-swing.
    pace = np.fmin(np.abs(before - earlier), np.abs(later - after))
    return np.asarray(np.fmin(np.abs(before), np.abs(after)) > LEAP * np.fmax(pace, usual_step))
