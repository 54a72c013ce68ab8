"""The models' test scores as bars (paper 1, Figs. 10 and 12)."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from objectives.metrics import Scores
from objectives.record import Record
from optsvc.reports.figures import Plot, legend, legend_shape, plain_log_labels
from optsvc.reports.sampler_looks import model_looks
from optsvc.reports.wording import with_unit

METRICS = {"r2": "R²", "mae": "MAE", "mse": "MSE", "rmse": "RMSE"}
WIDEST_LINEAR_RATIO = 30
GROUP_WIDTH = 0.84


class ScoreBars:
    def __init__(
        self, scores: Mapping[str, Scores], points: Sequence[str], record: Record, note: str
    ) -> None:
        self.points, self.record, self.note = points, record, note
        tables = [each.per_point.loc[list(points), list(METRICS)] for each in scores.values()]
        self.values = np.array(tables, float).T.clip(min=0)
        """[metric, point, model]"""
        looks = model_looks(scores)
        self.colours = [looks[name].colour for name in scores]
        self.labels = [looks[name].label for name in scores]
        self.width = GROUP_WIDTH / len(scores)
        self.offsets = (np.arange(len(scores)) - (len(scores) - 1) / 2) * self.width
        self.columns, self.legend_height = legend_shape(self.labels, most_columns=6)

    def by_metric(self) -> Plot:
        unit = self.record.shared_unit
        units = {
            "mae": unit,
            "rmse": unit,
            "mse": unit and f"{unit}²" if str(unit).isalpha() else "",
        }

        def draw(figure: Figure) -> None:
            grid = figure.subplots(len(METRICS), sharex=True)
            places = np.arange(len(self.points))
            for (key, label), values, axes in zip(METRICS.items(), self.values, grid, strict=True):
                for place, heights in enumerate(values):
                    axes.bar(place + self.offsets, heights, self.width, color=self.colours)
                if key != "r2" and 0 < WIDEST_LINEAR_RATIO * values.min() < values.max():
                    axes.set_yscale("log")
                    plain_log_labels(axes.yaxis)
                axes.set_ylabel(with_unit(label, units.get(key)))
                axes.grid(False, axis="x")
            axes.set_xticks(places, self.points)
            self._legend(figure)

        caption = (
            f"Test scores at each point, in its own unit. An R² below 0 has no bar.{self.note}"
        )
        return Plot("scores-by-metric", caption, draw, 5.2 + self.legend_height)

    def radial(self) -> Plot:
        columns = min(len(self.points), 3 if len(self.points) != 4 else 2)
        rows, sector = math.ceil(len(self.points) / columns), 2 * np.pi / len(METRICS)

        def draw(figure: Figure) -> None:
            for place, point in enumerate(self.points):
                axes = figure.add_subplot(rows, columns, place + 1, projection="polar")
                middles = sector * (np.arange(len(METRICS)) + 0.5)
                for key, middle, values in zip(
                    METRICS, middles, self.values[:, place], strict=True
                ):
                    whole = 1 if key == "r2" else values.max() or 1
                    angles, width = middle + sector * self.offsets, sector * self.width
                    axes.bar(angles, values / whole, width, color=self.colours)
                axes.set_xticks(middles, list(METRICS.values()))
                axes.set(title=point, ylim=(0, 1), yticks=[0.5, 1], yticklabels=[], rorigin=-0.3)
                axes.grid(False, axis="x")
                axes.spines[:].set_visible(False)
            self._legend(figure)

        caption = (
            "The same as radial bars. The outer ring is 1 for R², and for each error it is that of "
            f"the worst model at the point.{self.note}"
        )
        return Plot("scores-radial", caption, draw, 0.4 + 2.3 * rows + self.legend_height)

    def _legend(self, figure: Figure) -> None:
        legend(figure, [Patch(color=each) for each in self.colours], self.labels, self.columns)
