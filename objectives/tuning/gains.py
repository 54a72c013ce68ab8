"""What a search bought over the untuned default, point by point."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

NOTABLE_GAIN = 0.01


@dataclass(frozen=True)
class Gains:
    default: str
    """The name of the untuned model."""
    maes: pd.DataFrame
    """Indexed by point: `validation`, `untuned_validation`, `test` and `untuned_test`."""
    rounding: np.ndarray
    """[point]: no error counts as less, or a stuck gauge could show any gain."""

    def ratios(self, period: str) -> pd.Series:
        """The search's MAE over the default's, in the `validation` or `test` period."""
        tuned, untuned = (self.maes[each] for each in (period, f"untuned_{period}"))
        return tuned.clip(lower=self.rounding) / untuned.clip(lower=self.rounding)

    @property
    def verdict(self) -> str:
        ratios = self.ratios("test")
        ratios = ratios[np.isfinite(ratios) & (ratios > 0)]
        gain = 1 - np.exp(np.log(ratios).mean()) if len(ratios) else 0
        where = f"It is lower at {(ratios < 1 - NOTABLE_GAIN).sum()} of {len(ratios)} points."
        where = f" {where}" * (len(ratios) > 1)
        if gain >= NOTABLE_GAIN:
            return (
                f"The search lowered the test MAE of untuned {self.default} by {gain:.0%}.{where}"
            )
        standing = f"{-gain:.0%} higher than" if -gain >= NOTABLE_GAIN else "the same as"
        standing += f" untuned {self.default}'s"
        return f"The search bought nothing: its test MAE is {standing}.{where}"
