"""The Spatiotemporal-Transformer's attention as data, and as paper 1's Figs. 14-15 and Table 8."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from objectives.models.neural.variables import COMPONENTS
from objectives.pictures import Heatmap, Picture, PlainTable

SOURCE = "From the first encoder layer, averaged over heads and origins."
NOT_CAUSE = "Attention shows where the network looks. It is not cause, nor a share of the movement."
ONLY_THE_CORRECTION = (
    "This network corrects a regression, so its attention describes only that correction, and "
    "not the loads' main effects."
)
THROUGH_ROUTERS = (
    "The weight that the point's horizon patches give a variable through the routers, times "
    "that variable's temporal weight on each of its patches."
)
THROUGH_MIX = (
    "The point's weight on each variable's output, scaled by that output's deviation, passed half "
    "through the skip connection and half through any routers, times each variable's temporal "
    "weight on its patches."
)
WITHOUT_ROUTERS = "The weight that each variable's horizon patches give to its own patches."


@dataclass(frozen=True)
class AttentionMaps:
    variables: tuple[str, ...]
    components: tuple[str, ...]
    """Each variable's part of eq. 1, or "" if it has none."""
    points: tuple[str, ...]
    first_days: np.ndarray
    """Each patch's first day, counted from the origin."""
    temporal: np.ndarray
    """[point, variable, patch]. A point's weights sum to 1."""
    spatial: np.ndarray | None
    """[reading variable, variable read]. A row sums to 1. None without spatial attention."""
    derivation: str
    """Of `temporal`, in words."""
    corrects_regression: bool

    def shares(self) -> pd.DataFrame:
        """Table 8. Means, not sums, or the component with the most instruments would win."""
        weights = pd.DataFrame(self.temporal.sum(axis=2).T, columns=list(self.points))
        means = weights.groupby(np.array(self.components)).mean().T
        means = means[[name for name in COMPONENTS if name in means]]
        return means.div(means.sum(axis=1), axis=0).rename_axis(index="point", columns="component")

    def pictures(self) -> list[Picture]:
        variables = pd.Index(self.variables, name="variable")
        days = pd.Index(self.first_days, name="first day of the patch, from the origin")
        caveat = f"{NOT_CAUSE} {ONLY_THE_CORRECTION}" if self.corrects_regression else NOT_CAUSE
        pictures: list[Picture] = [
            Heatmap(
                f"Temporal attention: {point}",
                f"{self.derivation} {SOURCE} The map sums to 1. {caveat}",
                pd.DataFrame(weights, variables, days),
                "weight",
            )
            for point, weights in zip(self.points, self.temporal, strict=True)
        ]
        if self.spatial is None:
            return pictures
        if any(self.components):
            caption = (
                "Each variable's temporal attention is summed over time and averaged within its "
                f"component, and a point's shares are scaled to sum to 1. {caveat}"
            )
            pictures.append(PlainTable("Attention by component", caption, self.shares()))
        caption = (
            "The weight that a variable gives each router, times the weight that the router gives "
            f"each variable, summed over routers and averaged over patches. {SOURCE} "
            f"A row sums to 1. {caveat}"
        )
        axes = variables.rename("reading variable"), variables.rename("variable read")
        spatial = pd.DataFrame(self.spatial, *axes)
        return [*pictures, Heatmap("Spatial attention", caption, spatial, "weight")]
