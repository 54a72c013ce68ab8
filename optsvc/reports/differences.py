"""Differences between models' test errors: in words, as a figure and as tables."""

import pandas as pd
from matplotlib.figure import Figure

from optsvc.comparison.evaluation import Evaluation
from optsvc.comparison.intervals import FEWEST_BLOCKS, FEWEST_INDEPENDENT
from optsvc.comparison.significance import LEVEL
from optsvc.reports.figures import BLACK, BLUE, GREY, VERMILION, Plot, legend, short_labels
from optsvc.reports.page import Block
from optsvc.reports.tables import ReportTable
from optsvc.reports.wording import listed, pooling_caveat, with_unit, with_unit_column

UNTOLD, UNTESTED = "cannot be told apart", "no verdict"
LOOKS = {"better": (BLUE, "<"), "worse": (VERMILION, ">"), UNTOLD: (GREY, "o")}
LOOKS[UNTESTED] = GREY, "x"


def in_words(evaluation: Evaluation) -> list[str]:
    frame = evaluation.differences[evaluation.leader]
    if evaluation.intervals.read_blocks(evaluation.errors(evaluation.leader)) < FEWEST_BLOCKS:
        return [
            f"No difference can be tested: that takes test readings in {FEWEST_BLOCKS} blocks "
            f"of {evaluation.intervals.block} days. --folds gives a longer test."
        ]
    verdicts = _verdicts(frame)
    phrases = {
        "worse": "It is better than {}.",
        "better": "It is worse than {}.",
        UNTOLD: "On these readings it cannot be told apart from {}.",
        UNTESTED: "There is no verdict against {}: the errors last too long for this test period.",
    }
    found = {verdict: frame.index[verdicts == verdict] for verdict in phrases}
    return [" ".join(phrases[v].format(listed(names)) for v, names in found.items() if len(names))]


def pooled(evaluation: Evaluation) -> list[Block]:
    if len(evaluation.results) < 2:
        return []
    seeds = (
        f"Each model is searched and trained with {evaluation.seeds} seeds, and the intervals "
        "include the spread between those."
        if evaluation.seeds > 1
        else "Each model is searched and trained with one seed: the intervals leave out how far "
        "another would move it. --seeds 5 includes that."
    )
    method = (
        f"Errors last for months, so each {1 - LEVEL:.0%} interval is the wider of two: from "
        f"resampling the test readings in blocks of {evaluation.intervals.block} days, and from "
        "the errors' covariances at all lags. There is none if the errors are worth fewer than "
        f"{FEWEST_INDEPENDENT} independent ones. {seeds} Verdicts use Holm's correction over the "
        "models set against one reference, so an interval may miss zero and still be inconclusive."
    )
    caption = "Pooled test RMSE minus that of a reference. Below zero, the model is better."
    table = _table("differences", caption, "Reference", evaluation.differences, evaluation)
    return [method, _forest(evaluation), table]


def by_point(evaluation: Evaluation) -> list[Block]:
    leader = evaluation.leader
    readings = evaluation.scores[leader].per_point["readings"]
    if len(readings) < 2 or len(evaluation.results) < 2:
        return []
    frames = {
        point: evaluation.against(leader, column)
        for column, (point, count) in enumerate(readings.items())
        if count
    }
    caption = f"Test RMSE minus that of {leader}. Verdicts are corrected within each point."
    return [_table("differences-by-point", caption, "Point", frames, evaluation)]


def _verdicts(frame: pd.DataFrame) -> pd.Series:
    direction = (frame["estimate"] < 0).map({True: "better", False: "worse"})
    return direction.where(frame["corrected_p"] <= LEVEL, UNTOLD).mask(
        frame["low"].isna(), UNTESTED
    )


def _table(
    name: str, caption: str, key: str, frames: dict[str, pd.DataFrame], evaluation: Evaluation
) -> ReportTable:
    frame, unit = pd.concat(frames, names=[key, "Model"]), evaluation.record.shared_unit
    headings = {
        "estimate": with_unit("Difference", unit),
        "low": with_unit("From", unit),
        "high": with_unit("To", unit),
        "corrected_p": "Corrected p",
    }
    shown = frame[list(headings)].rename(columns=headings).assign(Verdict=_verdicts(frame))
    formats = dict.fromkeys(headings.values(), "+#.2g") | {"Corrected p": "#.2g"}
    if key == "Point":
        return ReportTable(
            name, caption, with_unit_column(shown.reset_index(), evaluation.record), formats
        )
    return ReportTable(
        name, caption + pooling_caveat(evaluation.record), shown.reset_index(), formats
    )


def _forest(evaluation: Evaluation) -> Plot:
    names, labels = list(evaluation.results), short_labels(evaluation.results)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(1, len(evaluation.differences), sharey=True, squeeze=False)[0]
        handles = {}
        for (reference, frame), axes in zip(evaluation.differences.items(), grid, strict=True):
            for verdict, rows in frame.groupby(_verdicts(frame)):
                colour, marker = LOOKS[verdict]
                places = [names.index(name) for name in rows.index]
                axes.hlines(places, rows["low"], rows["high"], color=colour, lw=1.2)
                (handles[verdict],) = axes.plot(rows["estimate"], places, marker, c=colour, ms=4.5)
            axes.axvline(0, color=BLACK, lw=0.6)
            axes.locator_params("x", nbins=5)
            axes.set(
                title=f"Against {labels[reference]}", xlabel=with_unit("RMSE difference", unit)
            )
        grid[0].set_yticks(range(len(names)), list(labels.values()))
        grid[0].set_ylim(len(names) - 0.5, -0.5)
        legend(figure, list(handles.values()), [verdict.capitalize() for verdict in handles])

    unit = evaluation.record.shared_unit
    caption = (
        f"Pooled test RMSE minus the reference's. Each {1 - LEVEL:.0%} interval stands alone; "
        "the colours show the verdicts, which allow for the number of models."
    )
    return Plot("differences", caption, draw, 1.2 + 0.2 * len(names))
