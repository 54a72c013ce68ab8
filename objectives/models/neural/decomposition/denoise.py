"""Wavelet threshold denoising (paper 2, eqs. 9-11)."""

import numpy as np
import pywt
from scipy.stats import median_abs_deviation

from objectives.errors import InputError


def improved(coefficients: np.ndarray, limit: float) -> np.ndarray:
    """Eq. 9: continuous like the soft threshold, and far from the limit unbiased like the hard."""
    size = np.abs(coefficients)
    shrunk = size - limit * np.exp(-np.sqrt(np.maximum(size**2 - limit**2, 0)))
    return np.sign(coefficients) * np.maximum(shrunk, 0)


def soft(coefficients: np.ndarray, limit: float) -> np.ndarray:
    return np.sign(coefficients) * np.maximum(np.abs(coefficients) - limit, 0)


def hard(coefficients: np.ndarray, limit: float) -> np.ndarray:
    return np.where(np.abs(coefficients) >= limit, coefficients, 0)


THRESHOLDS = {"improved": improved, "soft": soft, "hard": hard}
WAVELETS = pywt.wavelist(kind="discrete")


def check_levels(wavelet: str, levels: int, length: int) -> None:
    if not 0 <= levels <= (most := pywt.dwt_max_level(length, wavelet)):
        raise InputError(
            f"levels is {levels}, and a span of {length} days allows 0 to {most} levels of "
            f"{wavelet}. Change levels or span."
        )


def denoise(
    signals: np.ndarray,
    noise: float,
    threshold: str = "improved",
    wavelet: str = "sym7",
    levels: int = 4,
) -> np.ndarray:
    """Along the last axis. `noise` is the σ of eq. 11.

    Eq. 9 raises e to a coefficient, so in metres it would be the soft threshold and in microns
    the hard one. Here coefficients are measured in σ, whatever the unit.
    """
    if not noise:
        return signals
    length = signals.shape[-1]
    trend, *details = pywt.wavedec(signals / noise, wavelet, level=levels)  # eq. 10
    limits = np.sqrt(2 * np.log(length)) / np.log(np.arange(levels, 0, -1) ** 2 + 1)  # eq. 11
    kept = map(THRESHOLDS[threshold], details, limits)
    return noise * pywt.waverec([trend, *kept], wavelet)[..., :length]


def noise_level(days: np.ndarray, values: np.ndarray) -> float:
    """σ from how far each reading lies off the line through its two neighbours.

    The usual estimate, from the finest wavelet details, finds next to nothing in a slow mode or
    between weekly readings.
    """
    if len(days) < 3:
        return 0.0
    share = (days[1:-1] - days[:-2]) / (days[2:] - days[:-2])
    off = values[1:-1] - (1 - share) * values[:-2] - share * values[2:]
    return float(
        median_abs_deviation(off / np.sqrt(1 + share**2 + (1 - share) ** 2), scale="normal")
    )
