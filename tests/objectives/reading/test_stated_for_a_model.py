"""What the reader advises must work where there is a saved model and no study file."""

import json
import shutil
from pathlib import Path

import pytest

from objectives.errors import InputError
from objectives.monitoring import Forecaster, predict

SAVED = Path(__file__).parents[1] / "saved" / "format-1"


@pytest.mark.parametrize(
    ("key", "value", "codec", "date", "heading", "rain"),
    [
        ("encoding", "cp932", "cp932", "%Y-%m-%d", "T01 (℃)", "1"),
        ("decimal", ",", "utf-8", "%Y-%m-%d", "T01", "1,250"),
        ("year_first", True, "utf-8", "%y/%m/%d", "T01", "1"),
        ("date_format", "%d%m%y", "utf-8", "%d%m%y", "T01", "1"),
    ],
)
def test_a_form_can_be_stated_in_the_models_file(key, value, codec, date, heading, rain, tmp_path):
    folder, new = shutil.copytree(SAVED, tmp_path / "model"), tmp_path / "new.csv"
    record = Forecaster.load(folder).record
    day = record.dates.shift(1, "D")[-1]
    loads = ";".join(str(round(load)) for load in record.loads[-1, :-1])
    text = f"Date;upstream;downstream;{heading};T02;rain\n{day:{date}};{loads};{rain}\n"
    new.write_bytes(text.encode(codec))
    with pytest.raises(InputError, match=rf"{key}.*\"data\" in its model.json"):
        predict(Forecaster.load(folder), new, notify=print)

    description = json.loads((folder / "model.json").read_bytes())
    description["data"][key] = value
    (folder / "model.json").write_text(json.dumps(description), encoding="utf-8")
    assert predict(Forecaster.load(folder), new, notify=print)["date"].iloc[-1] == day
