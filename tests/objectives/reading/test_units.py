"""A point's unit."""

import numpy as np
import pytest

from objectives.record import Record, Roles


@pytest.mark.parametrize(
    ("name", "study_unit", "unit", "is_flow"),
    [
        ("P1", "mm", "mm", False),
        ("Weir (L/min)", "mm", "L/min", True),
        ("W2 [m³/s]", "mm", "m³/s", True),
        ("w2_lps", "mm", "lps", True),
        ("量水堰（L/s）", "mm", "L/s", True),
        ("PZ3 (kPa)", "mm", "kPa", False),
        ("Drain 3 (kPa)", "L/s", "kPa", False),
        ("Joint (C)", "mm", "mm", False),
        ("Block PA", "mm", "mm", False),
        ("Seepage", "mm", "", True),
        ("LeftDrain_2", "m", "", True),
        ("Débit de fuite", "mm", "", True),
        ("Sickerwasser", "mm", "", True),
        ("Caudal", "mm", "", True),
        ("渗流量", "mm", "", True),
        ("Seepage", "L/s", "L/s", True),
        ("Seepage", "litres a minute", "litres a minute", True),
        ("W1", "L/s", "L/s", True),
        ("P1 (mm)", "L/s", "mm", False),
        ("Seepage pressure", "m", "m", False),
        ("渗流压力", "m", "m", False),
        ("Weir level", "mm", "mm", False),
        ("Weir (mm)", "mm", "mm", False),
        ("weir_mm", "mm", "mm", False),
        ("Drainage gallery joint", "mm", "mm", False),
        ("Overflow block 3", "mm", "mm", False),
    ],
)
def test_the_unit_of_a_point(name, study_unit, unit, is_flow):
    zeros, roles = np.zeros((1, 1)), Roles(points=(name,), level="Level")
    record = Record(np.datetime64("2020-01-01"), zeros, zeros, roles, study_unit)
    assert (record.unit_of(name), record.is_flow(name)) == (unit, is_flow)
