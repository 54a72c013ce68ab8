"""A point's modes, clusters and denoising, as data for the report."""

import numpy as np
import pandas as pd

from objectives.models.neural.decomposition.clusters import FACTOR_NAMES
from objectives.models.neural.decomposition.splitter import Splitter
from objectives.pictures import Heatmap, Panels, Picture


def point_pictures(
    point: str, splitter: Splitter, span: np.ndarray, dates: pd.Index, unit: str
) -> list[Picture]:
    """From one span's parts [before and after denoising, part, day], in measured units."""
    parts, denoised = span
    names = [*(f"mode {number}" for number in range(1, len(parts))), "remainder"]
    labels = [
        f"{name} ({'regular' if regular else 'random'})"
        for name, regular in zip(names, splitter.regular, strict=True)
    ]
    modes = {(labels[0], "readings"): parts.sum(axis=0)}
    modes |= {(label, "part"): part for label, part in zip(labels, parts, strict=True)}
    stages = {
        (names[index], stage): values[index]
        for index in np.flatnonzero(~np.array(splitter.regular))
        for stage, values in (("before", parts), ("after", denoised))
    }
    strengths = pd.DataFrame(
        splitter.correlations, pd.Index(labels, name="part"), pd.Index(FACTOR_NAMES, name="factor")
    )
    pictures = [
        Panels(
            f"Modes of {point}",
            f"The {splitter.span} days up to the last reading before the last origin, with "
            f"straight lines between readings, split into K = {len(splitter.centres)} modes at "
            f"α = {splitter.alpha}. With the remainder they add up to the readings. A mode is a "
            "band of frequencies, and need not have one physical cause.",
            pd.DataFrame(modes, dates.rename("date")),
            unit,
        ),
        Heatmap(
            f"Regular and random modes of {point}",
            "Pearson's correlation of each part's newest value with the HST factors, over the "
            "fitted period. K-means divides the parts by the sizes of these correlations. Regular "
            "parts are predicted with the loads, and random parts without.",
            strengths,
            "correlation",
        ),
        Panels(
            f"Random modes of {point} before and after denoising",
            "Wavelet coefficients that the scatter of the readings could explain are removed. "
            "The networks see the denoised curves; scores use the readings as measured.",
            pd.DataFrame(stages, dates.rename("date")),
            unit,
        ),
    ]
    return [picture for picture in pictures if not picture.data.empty]
