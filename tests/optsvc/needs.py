import os

import pytest


def missing(what):
    """CI installs every tool that the tests use, so it may not skip."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"CI must have {what}")
    pytest.skip(f"needs {what}")
