import os
from pathlib import Path

import pytest

# Set before NumPy and torch load. Tests run side by side, and spinning threads slow them all.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def real_data():
    if "OPTSVC_REAL_DATA" not in os.environ:
        pytest.skip("set OPTSVC_REAL_DATA to the folder that holds icold2022.toml and its data")
    return Path(os.environ["OPTSVC_REAL_DATA"]).resolve()


@pytest.fixture(scope="session")
def small_dam():
    from objectives.simulation import simulate_dam

    return simulate_dam(seed=1, years=3, points=2, thermometers=3, reading_interval=3)
