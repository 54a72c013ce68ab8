from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

from optsvc.reports.figures import Plot, legend
from optsvc.reports.names import LONGEST_LABEL, short_labels
from optsvc.reports.page import Page, Section
from optsvc.reports.sampler_looks import sampler_looks
from optsvc.reports.tables import ReportTable

USUAL = ["guided-sao", "sao", "bo", "pso", "ga", "gwo", "tpe", "random"]
LONG = [f"pendulum_in_the_left_abutment_{n}_radial_displacement_at_the_crest" for n in range(12)]


def panels(figure):
    for name, axes in zip(LONG, figure.subplots(1, 3, sharey=True), strict=False):
        lines = axes.plot(1e5 * np.arange(9), np.eye(9, 12))
        axes.set(title=name, xlabel=name)
    figure.axes[0].set_ylabel(LONG[0])
    legend(figure, lines, LONG, ncols=6)


def bars(figure):
    figure.subplots().barh(LONG, range(12))


def columns(figure):
    figure.subplots().set_xticks(range(16), [f"x{number:02}" for number in range(16)])


def test_any_plot_and_table_reads_on_a_phone_with_long_names(tmp_path, opened):
    plots = [Plot(draw.__name__, LONG[0], draw) for draw in (panels, bars, columns)]
    wide = ReportTable("wide", "", pd.DataFrame({"Point": LONG} | dict.fromkeys(USUAL, 1.2345)))
    small = ReportTable("small", "", pd.DataFrame({"Point": ["a"], "R²": [0.5]}))
    Page(LONG[0], [LONG[1]], [Section(LONG[2], [*plots, wide, small])], "").write(tmp_path)
    opened(tmp_path)
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (html.count('class="narrow"'), html.count('class="whole"')) == (2, 1)


@pytest.mark.parametrize(
    "names",
    [LONG, ["a.py:Mine", "b.py:Mine"], ["x" * 30, "x" * 31], [f"{n}/{'x' * 40}" for n in "ab"]],
)
def test_shortened_names_stay_apart(names):
    labels = short_labels(names).values()
    assert len(set(labels)) == len(names) and max(map(len, labels)) <= LONGEST_LABEL


def cielab(colour, eye=None):
    rgb = np.array(to_rgb(colour))
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    linear = linear if eye is None else np.clip(eye @ linear, 0, 1)
    to_xyz = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    x, y, z = np.cbrt(np.maximum(to_xyz @ linear / [0.9505, 1, 1.089], (4 / 29) ** 3))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize(("further", "least"), [(0, 40), (4, 30), (12, 20), (40, 8)])
def test_colours_stay_apart(further, least):
    """In CIELAB, which did not choose them. About 2 is the least difference that can be seen."""
    looks = sampler_looks(USUAL + [f"mine-{number}" for number in range(further)])
    colours = [cielab(look.colour) for look in looks.values()]
    assert min(np.linalg.norm(one - other) for one, other in combinations(colours, 2)) > least
    assert max(colour[0] for colour in colours) < 82
    assert looks["sao"].colour == sampler_looks(["sao"])["sao"].colour


# Machado, Oliveira and Fernandes's simulation, at full severity.
PROTANOPIA = [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]]
DEUTERANOPIA = [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]]


@pytest.mark.parametrize("eye", [PROTANOPIA, DEUTERANOPIA])
def test_the_first_eight_stay_apart_without_red_and_green(eye):
    colours = [cielab(look.colour, np.array(eye)) for look in sampler_looks(USUAL).values()]
    assert min(np.linalg.norm(one - other) for one, other in combinations(colours, 2)) > 12
