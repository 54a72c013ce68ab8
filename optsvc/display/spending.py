"""What a study has spent of its budgets, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from optsvc.display.console import duration

if TYPE_CHECKING:
    from optsvc.storage.store import Progress


def trials_spent(study: Progress) -> str:
    limit = study.trial_limit
    return f"{study.evaluated}{f' of {limit}' if limit else ''} trials"


def budgets_spent(study: Progress) -> str:
    """Empty unless it has a budget in epochs or in time."""
    search = study.spec.search
    return spent(study.epochs, search.epoch_budget, study.seconds, search.time_budget)


def spent(epochs: int, epoch_budget: int | None, seconds: float, time_budget: float | None) -> str:
    parts = (
        epoch_budget and f"{epochs} of {epoch_budget} epochs",
        time_budget and f"{duration(seconds)} of {duration(time_budget)} in trials",
    )
    return ", ".join(part for part in parts if part)


def standing(study: Progress) -> str:
    return ", ".join(filter(None, (trials_spent(study), budgets_spent(study))))
