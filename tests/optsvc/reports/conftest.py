from dataclasses import replace

import pytest

from tests.optsvc.browser import browser

AWKWARD_NAMES = ("<script>alert(1)</script>", "=1+1 _$测点^$")


@pytest.fixture(scope="session")
def awkward_dam(small_dam):
    return replace(small_dam, roles=small_dam.roles.model_copy(update={"points": AWKWARD_NAMES}))


@pytest.fixture(scope="module")
def opened():
    """Opens a folder's report in Chromium, checks that it stands alone and reads on a phone,
    and returns its text."""
    with browser() as page:

        def open_report(folder):
            path = folder / "report.html"
            page.open(path)
            assert page.console_errors() == []
            assert page.requests() == [path.resolve().as_uri()]
            assert page.driver.execute_script("return document.scripts.length") == 0
            assert page.overprinted() == []
            page.check_reads_on_a_phone()
            return page.text

        yield open_report
