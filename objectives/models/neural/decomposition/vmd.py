"""Variational mode decomposition (paper 2, eq. 1) of many signals at once.

The usual algorithm mirrors a signal's ends and filters its Fourier transform. That transform is
the signal's DCT times a fixed phase, and without dual ascent every filter is real, so the DCT is
all that is needed.
"""

from typing import NamedTuple

import numpy as np
from scipy.fft import dct, idct

SWEEPS_PER_CHECK = 5
SIGNALS_AT_ONCE = 128
"""Enough to spread the cost of a NumPy call, and few enough to stay in the processor's cache."""
TINY = np.float32(1e-30)


class Modes(NamedTuple):
    parts: np.ndarray
    """[signal, mode + 1, sample]: the modes from slow to fast, then what they leave."""
    centres: np.ndarray
    """[signal, mode], in cycles per sample."""


def vmd(
    signals: np.ndarray,
    centres: np.ndarray,
    alpha: float,
    tolerance: float = 1e-6,
    sweeps: int = 300,
) -> Modes:
    """Split [signal, sample] into modes that start their search at the given `centres`.

    A signal is finished once a sweep changes its modes by less than `tolerance` of its energy.
    Its result depends neither on its unit nor on the other signals.
    """
    size = np.abs(signals).max(axis=1, keepdims=True)
    spectra = dct(signals / np.where(size > 0, size, 1)).astype(np.float32)
    blocks = np.split(spectra, range(SIGNALS_AT_ONCE, len(spectra), SIGNALS_AT_ONCE))
    solved = [_solve(block, centres, float(alpha), tolerance, sweeps) for block in blocks]
    mode_spectra, found = (np.concatenate(arrays) for arrays in zip(*solved, strict=True))
    rows, order = np.arange(len(signals))[:, None], found.argsort(axis=1, kind="stable")
    modes = idct(mode_spectra[rows, order]) * size[:, None]
    remainder = signals - modes.sum(axis=1)
    return Modes(np.concatenate([modes, remainder[:, None]], axis=1), found[rows, order])


def _solve(
    spectra: np.ndarray, start: np.ndarray, alpha: float, tolerance: float, sweeps: int
) -> tuple[np.ndarray, np.ndarray]:
    count, length = spectra.shape
    # Frequencies are kept times √α, which saves a pass over every spectrum.
    frequencies = (alpha**0.5 * np.arange(length) / (2 * length)).astype(np.float32)
    centres = np.tile((alpha**0.5 * start).astype(np.float32)[:, None], count)
    modes, left = np.zeros((len(start), count, length), np.float32), spectra.copy()
    limit = tolerance * np.vecdot(spectra, spectra)
    final_modes, final_centres, active = modes.copy(), centres.copy(), np.arange(count)
    for sweep in range(1, sweeps + 1):
        if sweep % SWEEPS_PER_CHECK and sweep < sweeps:
            _sweep(modes, centres, left, frequencies)
            continue
        change = modes.copy()
        _sweep(modes, centres, left, frequencies)
        change -= modes
        going = (sum(np.vecdot(change, change)) > limit[active]) & (sweep < sweeps)
        if not going.all():
            final_modes[:, active[~going]] = modes[:, ~going]
            final_centres[:, active[~going]] = centres[:, ~going]
            modes, centres = modes.compress(going, axis=1), centres.compress(going, axis=1)
            left, active = left[going], active[going]
        if not len(active):
            break
    return final_modes.swapaxes(0, 1), final_centres.T / alpha**0.5


def _sweep(
    modes: np.ndarray, centres: np.ndarray, left: np.ndarray, frequencies: np.ndarray
) -> None:
    """In place: each mode filters what the others leave, then moves to its mean frequency."""
    work = np.empty_like(left)
    for mode, centre in zip(modes, centres, strict=True):
        left += mode
        np.subtract(frequencies, centre[:, None], out=work)
        work *= work
        work += 1
        np.divide(left, work, out=mode)
        left -= mode
        np.multiply(mode, mode, out=work)
        np.divide(np.vecdot(work, frequencies), np.vecdot(mode, mode) + TINY, out=centre)
