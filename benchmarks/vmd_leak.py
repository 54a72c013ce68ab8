"""How much a model gains from decomposing the whole series before splitting it.

    python -m benchmarks.vmd_leak icold2022.toml

Paper 2's setting: the next reading is predicted, the split is 7:3, K is 5 and α is 2,212. An
AR(6) model on each mode stands in for the network. No method can beat the last reading on a
random walk, so whatever is gained there is leaked. Last, `vmd-sagru` itself runs on random walks.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import LinearRegression

from objectives.model import Setup
from objectives.models import model_class
from objectives.models.neural.decomposition.vmd import vmd
from objectives.simulation import simulate_dam
from optsvc.config.study_file import read_study

CENTRES, ALPHA, ORDER, SPAN = np.arange(5) / 10, 2212, 6, 256


def autoregression(inputs, targets, split):
    """One model per part, from [reading, part, lag] and [reading, part]. Their sum from `split`."""
    return sum(
        LinearRegression().fit(lags[:split], part[:split]).predict(lags[split:])
        for lags, part in zip(inputs.swapaxes(0, 1), targets.T, strict=True)
    )


def errors(series):
    split = round(0.7 * len(series)) - ORDER
    series = series - series[:split].mean()
    plain = sliding_window_view(series[:, None], ORDER + 1, axis=0)
    whole = vmd(series[None], CENTRES, ALPHA).parts[0]
    whole = sliding_window_view(whole.T, ORDER + 1, axis=0)
    spans = sliding_window_view(np.pad(series, (SPAN - 1, 0), mode="edge"), SPAN)
    own = vmd(spans[ORDER - 1 :], CENTRES, ALPHA).parts
    past, newest = own[:-1, :, -ORDER:], own[1:, :, -1]
    swapped = np.concatenate([whole[:split, :, :-1], past[split:]])
    predictions = {
        "last reading": plain[split:, 0, -2],
        "no modes": autoregression(plain[..., :-1], plain[..., -1], split),
        "whole series": autoregression(whole[..., :-1], whole[..., -1], split),
        # The remainder goes with the rest above. The paper drops it.
        "whole series, modes only": autoregression(whole[:, :-1, :-1], whole[:, :-1, -1], split),
        "those models, fed the past": autoregression(swapped[:, :-1], whole[:, :-1, -1], split),
        "past only throughout": autoregression(past, newest, split),
    }
    measured = plain[split:, 0, -1]
    return {name: np.sqrt(np.mean((measured - value) ** 2)) for name, value in predictions.items()}


def product_on_random_walks():
    """The RMSE of the default `vmd-sagru` over that of the last reading, for each walk."""
    record = simulate_dam(years=3.6, points=4, thermometers=2)
    walks = np.random.default_rng(1).normal(size=record.readings.shape).cumsum(axis=0)
    record, test = replace(record, readings=walks), range(round(0.7 * len(walks)), len(walks))
    model = model_class("vmd-sagru")({}, Setup(horizon=1, history=True))
    model.fit(record.until(test.start))
    missed, steps = model.forecast(record, test) - walks[test], np.diff(walks, axis=0)[-len(test) :]
    return np.linalg.norm(missed, axis=0) / np.linalg.norm(steps, axis=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    record = read_study(parser.parse_args().study).record
    columns = dict(zip(record.roles.points, record.readings.T, strict=True))
    columns["random walk"] = np.random.default_rng(0).normal(size=1300).cumsum()
    table = {name: errors(values[~np.isnan(values)]) for name, values in columns.items()}
    print("RMSE", pd.DataFrame(table).round(2).to_string(), sep="\n")
    print("vmd-sagru over the last reading:", product_on_random_walks().round(2))
