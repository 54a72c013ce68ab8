"""VMD, entropy, clusters and denoising, against other libraries and known signals."""

from itertools import product

import numpy as np
import ordpy
import pytest
import pywt
from vmdpy import VMD

from objectives.cache import Cache
from objectives.features.latest_readings import latest
from objectives.models.neural.decomposition import mode_search
from objectives.models.neural.decomposition.clusters import correlations, regular_parts
from objectives.models.neural.decomposition.denoise import (
    THRESHOLDS,
    denoise,
    improved,
    noise_level,
)
from objectives.models.neural.decomposition.entropy import permutation_entropy
from objectives.models.neural.decomposition.splitter import Denoising, Splitter
from objectives.models.neural.decomposition.vmd import SIGNALS_AT_ONCE, vmd

START = np.array([0, 1 / 6, 1 / 3])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("length", [400, 401])
def test_vmd_recovers_known_tones(length):
    frequencies, amplitudes = np.array([0.02, 0.11, 0.3]), np.array([[2], [1], [0.5]])
    tones = amplitudes * np.cos(2 * np.pi * np.outer(frequencies, np.arange(length)) + 1)
    parts, centres = vmd(tones.sum(axis=0)[None], START, 2000)
    np.testing.assert_allclose(centres[0], frequencies, atol=1e-3)
    np.testing.assert_allclose(parts[0, :3, 50:-50], tones[:, 50:-50], atol=0.02)


@pytest.mark.parametrize("length", [1, 2, 7, 128, 255])
def test_parts_add_up_to_every_sample(length, rng):
    signals = np.vstack([rng.normal(5, 3, (3, length)), np.zeros(length), np.ones(length)])
    np.testing.assert_allclose(vmd(signals, START, 3000).parts.sum(axis=1), signals, atol=1e-12)


@pytest.mark.parametrize(("init", "start"), [(0, np.zeros(5)), (1, np.arange(5) / 10)])
def test_vmd_agrees_with_vmdpy(init, start, rng):
    signal = rng.normal(size=200).cumsum()
    modes, _, centres = VMD(signal, 2500, 0, 5, 0, init, 1e-7)
    order = centres[-1].argsort()
    ours = vmd(signal[None], start, 2500, tolerance=0, sweeps=len(centres) - 1)
    np.testing.assert_allclose(ours.parts[0, :-1], modes[order], atol=1e-3 * signal.std())
    np.testing.assert_allclose(ours.centres[0], centres[-1, order], atol=1e-4)


def test_modes_depend_on_neither_the_unit_nor_the_other_signals(rng):
    signals = rng.normal(size=(SIGNALS_AT_ONCE + 5, 61)).cumsum(axis=1)
    together = vmd(signals, START, 2000).parts
    for row in 0, 77, -1:
        np.testing.assert_array_equal(vmd(signals[[row]], START, 2000).parts[0], together[row])
    np.testing.assert_allclose(1e30 * vmd(1e-30 * signals, START, 2000).parts, together, atol=1e-4)


@pytest.mark.parametrize(("order", "delay"), [(2, 1), (3, 1), (4, 2), (5, 3)])
def test_entropy_agrees_with_ordpy(order, delay, rng):
    signals = np.array([rng.normal(size=300), rng.normal(size=300).cumsum(), np.arange(300)])
    expected = [ordpy.permutation_entropy(signal, dx=order, taux=delay) for signal in signals]
    np.testing.assert_allclose(permutation_entropy(signals, order, delay), expected, atol=1e-12)


@pytest.mark.parametrize("limit", [0.3, 1.0, 4.8])
def test_the_improved_threshold_is_continuous_and_tends_to_the_identity(limit):
    near = improved(limit + np.array([-1e-12, 0, 1e-12]), limit)
    np.testing.assert_allclose(near, 0, atol=1e-4)
    far = np.array([-30.0, 30.0])
    np.testing.assert_allclose(improved(far, limit), far, atol=1e-9)
    sizes = np.linspace(0, 10, 500)
    ours, soft, hard = (THRESHOLDS[name](sizes, limit) for name in ("improved", "soft", "hard"))
    assert (soft <= ours).all() and (ours <= hard).all() and (np.diff(ours) >= 0).all()


def test_denoising_is_equations_9_to_11_in_units_of_sigma(rng):
    signal = 2 * rng.normal(size=256)
    coefficients = pywt.wavedec(signal, "sym7", level=4)
    for level in 1, 2, 3, 4:
        limit = np.sqrt(2 * np.log(256)) / np.log(level**2 + 1)
        coefficients[-level] = np.array(
            [
                np.sign(w) * (abs(w) - limit / np.exp(np.sqrt(w**2 - limit**2)))
                if abs(w) >= limit
                else 0
                for w in coefficients[-level]
            ]
        )
    np.testing.assert_allclose(denoise(signal, 1.0), pywt.waverec(coefficients, "sym7"), atol=1e-12)


@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_denoising_removes_noise_in_any_unit(threshold, rng):
    clean = 3 * np.sin(np.arange(301) / 12)
    noisy = clean + rng.normal(0, 0.4, 301)
    denoised = denoise(noisy, 0.4, threshold)
    assert np.std(denoised - clean) < np.std(noisy - clean) / 2**0.5  # half its power
    np.testing.assert_allclose(denoise(noisy / 1e3, 0.4 / 1e3, threshold) * 1e3, denoised)


def test_noise_is_measured_between_irregular_readings(rng):
    days = rng.integers(1, 15, 2000).cumsum().astype(float)
    values = 20 * np.sin(days / 200) + rng.normal(0, 0.5, len(days))
    assert noise_level(days, values) == pytest.approx(0.5, rel=0.1)


def test_parts_that_follow_a_factor_are_regular_whatever_the_sign(rng):
    factors, noise = rng.normal(size=(500, 1)) + 0.3 * rng.normal(size=(500, 3)), rng.normal
    parts = [factors[:, 0], noise(size=500), -factors[:, 1], noise(size=500), np.ones(500)]
    correlated = correlations(np.column_stack(parts), factors)
    assert correlated[2, 0] == pytest.approx(np.corrcoef(parts[2], factors[:, 0])[0, 1])
    assert regular_parts(correlated).tolist() == [True, False, True, False, False]
    assert regular_parts(np.zeros((4, 3))).tolist() == [True, False, False, False]


def test_the_wolves_give_every_tone_a_mode_and_stop_short_of_the_bounds(rng):
    angles = 2 * np.pi * np.outer(np.linspace(0.01, 0.2, 6), np.arange(128))
    spans = np.sin(angles + rng.uniform(0, 6, (4, 6, 1))).sum(axis=1) + rng.normal(0, 0.1, (4, 128))
    chosen, corners = mode_search.choose_modes(spans), product((3, 10), (2000, 10_000))
    ours, *others = (
        mode_search.fitness(spans, vmd(spans, np.zeros(count), alpha).parts)
        for count, alpha in (chosen, *corners)
    )
    assert 6 <= chosen[0] < 10
    assert ours < min(others)


@pytest.mark.parametrize("length", [9, 40])
def test_an_origin_gets_what_decomposing_its_own_past_gives(length, rng):
    splitter = Splitter(64, 2000, (0.0, 0.03, 0.1), 0.5, (), (True, False, True, False))
    denoising = Denoising("improved", "db2", 2)
    readings = np.where(rng.random(700) < 0.5, rng.normal(size=700).cumsum(), np.nan)
    readings[:5] = readings[300:390] = np.nan
    targets, inputs = splitter.windows(readings, np.arange(701), length, denoising, Cache())
    np.testing.assert_allclose(targets.sum(axis=1), readings, atol=1e-4)
    last_readings = np.nan_to_num(latest(readings[:, None])[0][:, 0])
    np.testing.assert_allclose(inputs[:, -1].sum(axis=1), last_readings, atol=1e-4)
    assert not inputs[:6].any()
    for origin in range(20, 701, 17):
        days = np.flatnonzero(~np.isnan(readings[:origin]))
        span = np.interp(np.arange(days[-1] - 63, days[-1] + 1), days, readings[days])
        (parts,), (denoised,) = splitter.split(span[None], denoising)
        assert (parts == denoised).all(axis=1).tolist() == list(splitter.regular)
        held = np.pad(denoised, ((0, 0), (0, origin - 1 - days[-1])), mode="edge")
        np.testing.assert_allclose(inputs[origin], held[:, -length:].T, atol=1e-4)
