"""Faults and sizes in words."""

from collections.abc import Sequence

import numpy as np

from objectives.record import Record
from objectives.screening.faults import Fault


def amount(value: float, unit: str, sign: str = "+", band: float | None = None) -> str:
    """To the second digit of `band`, or else the third of the value. `sign` is +, ± or empty."""
    scale = abs(value) / 10 if band is None else band
    decimals = max(1 - int(np.floor(np.log10(scale or 1))), 0)
    number = f"{value:+.{decimals}f}" if sign == "+" else f"{sign}{value:.{decimals}f}"
    return f"{number} {unit}".rstrip()


def describe(fault: Fault, faults: Sequence[Fault], record: Record) -> str:
    """`faults` are all of the history, since a rate of creep is the sum of its changes."""
    unit = record.unit_of(fault.point)
    size, accepted = amount(fault.size, unit), " (accepted)" if fault.accepted else ""
    if event := fault.declared:
        how = "declared" if event.size is not None else "declared, size measured"
        return f"a {event.kind} of {size} on {fault.first} ({how})"
    if fault.kind == "step":
        return f"a step of {size} on {fault.first}{accepted}"
    if fault.kind == "creep":
        own = (f for f in faults if f.point == fault.point and f.kind == "creep")
        rate = sum(onset.size for onset in own if onset.first <= fault.first)
        if abs(rate) < 1e-9 * abs(fault.size):
            return f"creep that stops about {fault.first}"
        return f"creep of {amount(rate, unit)} a year from about {fault.first}{accepted}"
    name = {"spike": "a spike", "excursion": "an excursion", "alert": "an alert"}[fault.kind]
    if fault.first == fault.last:
        return f"{name} of {size} on {fault.first}"
    return f"{name} of up to {size} from {fault.first} to {fault.last}"
