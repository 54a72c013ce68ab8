import numpy as np
import pytest

from samplers.core.volume import growth


@pytest.mark.parametrize(
    ("losses", "reference", "volumes"),
    [
        ([[5, 0], [3, 300], [1, 200], [2, 200], [2, 0]], [4, 400], [0, 1, 6, 6, 10]),
        ([[1, 1, 1], [0, 1, 1], [1, 0, 0]], [2, 2, 2], [1, 2, 5]),
    ],
)
def test_growth_agrees_with_volumes_worked_out_by_hand(losses, reference, volumes):
    shares = growth(np.array(losses, float), np.array(reference, float))
    assert shares == pytest.approx(np.divide(volumes, volumes[-1]), abs=0.015)
