import pytest

from tests.optsvc.browser import browser


@pytest.fixture(scope="module")
def page():
    with browser() as opened:
        yield opened
