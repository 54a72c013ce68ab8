"""What a search bought over the untuned default, and every member of its result."""

import numpy as np
import pandas as pd

from objectives.record import Record
from objectives.tuning.gains import Gains
from objectives.tuning.outcome import Outcome
from optsvc.reports.page import Block
from optsvc.reports.tables import ReportTable, shown
from optsvc.reports.wording import with_unit, with_unit_column


def ensemble_blocks(outcome: Outcome) -> list[Block]:
    if outcome.gains is None:
        return []
    record = outcome.task.record
    return [gain_table(outcome.gains, record), _members(outcome), _shares(outcome)]


def gain_table(gains: Gains, record: Record) -> ReportTable:
    untuned, tuned = (with_unit(f"{x} test MAE", record.shared_unit) for x in ("Untuned", "Tuned"))
    frame = pd.DataFrame(
        {
            untuned: gains.maes["untuned_test"],
            tuned: gains.maes["test"],
            "Test gain (%)": 100 * (1 - gains.ratios("test")),
            "Validation gain (%)": 100 * (1 - gains.ratios("validation")),
        }
    )
    return ReportTable(
        "gains",
        f"How much lower the MAE is than untuned {gains.default}'s. In validation, each period is "
        "forecast with weights from the others. A gain of a few percent at one point can be luck.",
        with_unit_column(frame.reset_index(names="Point"), record),
        dict.fromkeys(frame, "+.0f") | dict.fromkeys([untuned, tuned], "#.3g"),
    )


def _members(outcome: Outcome) -> ReportTable:
    rows = [
        {
            "Trial": member["trial"],
            "Model": member["model"],
            "Mean weight (%)": 100 * np.mean(member["weights"]),
            "In a check (%)": 100 * np.mean(member["load_weights"]),
            "Parameters": ", ".join(
                f"{name} {shown(value, '.3g' if isinstance(value, float) else None)}"
                for name, value in member["params"].items()
            ),
        }
        for member in outcome.members
    ]
    caption = "Every member of the model. A check hides the readings, and has weights of its own."
    formats = {"Mean weight (%)": ".0f", "In a check (%)": ".0f"}
    return ReportTable("members", caption, pd.DataFrame(rows), formats)


def _shares(outcome: Outcome) -> ReportTable:
    def mix(point: int) -> str:
        used = [(m["weights"][point], m) for m in outcome.members if m["weights"][point]]
        used.sort(key=lambda pair: -pair[0])
        return ", ".join(f"{m['model']} #{m['trial']} {weight:.0%}" for weight, m in used)

    points = outcome.task.record.roles.points
    frame = pd.DataFrame({"Point": points, "Trials": [*map(mix, range(len(points)))]})
    caption = "Each point's weights, chosen on the validation periods."
    return ReportTable("weights", caption, frame)
