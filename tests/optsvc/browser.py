"""Headless Chromium, with what a page logs and what it asks the network for."""

import base64
import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver

from tests.optsvc.needs import missing

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,1000 "
    "--disable-3d-apis"
)
PHONE_WIDTH = 390
_TWO_FRAMES = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
_TEXT_SIZES = """
    const hasText = e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim())
    const scale = e => e.getScreenCTM ? Math.hypot(e.getScreenCTM().a, e.getScreenCTM().b) : 1
    return [...document.body.querySelectorAll("*")]
        .filter(e => hasText(e) && e.getBoundingClientRect().width)
        .map(e => [parseFloat(getComputedStyle(e).fontSize) * scale(e), e.textContent])
"""
_UNSIGNED_OVERFLOW = """
    const says = e => getComputedStyle(e.querySelector(".more")).visibility == "visible"
    return [...document.querySelectorAll(".sideways")]
        .filter(e => e.scrollWidth > e.clientWidth != says(e)).map(e => e.innerText)
"""
_OVERPRINTED = """
    return [...document.querySelectorAll("svg")].flatMap(svg => {
        const frame = svg.getBoundingClientRect()
        const texts = [...svg.querySelectorAll("text")]
            .filter(e => frame.width && Math.abs(e.getCTM().a * e.getCTM().b) < 0.01)
            .map(e => [e.textContent, e.getBoundingClientRect()])
        const both = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low])
        const meet = (a, b) => both(a, b, "left", "right") > 4 && both(a, b, "top", "bottom") > 4
        const leaves = box => box.left < frame.left - 2 || box.right > frame.right + 2
        return texts.filter(([, a]) => leaves(a) || texts.some(([, b]) => a != b && meet(a, b)))
            .map(([text]) => text)
    })
"""


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address):
        self.console_errors(), self.requests()  # forget the page before
        is_url = "://" in str(address)
        self.driver.get(address if is_url else Path(address).resolve().as_uri())

    @property
    def text(self):
        return self.driver.execute_script("return document.body.innerText")

    def console_errors(self):
        """Since the last call."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["level"] == "SEVERE"]

    def requests(self):
        """The addresses asked for since the last call, the page's own among them."""
        events = [json.loads(e["message"])["message"] for e in self.driver.get_log("performance")]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        urls = [event["params"]["request"]["url"] for event in sent]
        return [url for url in urls if not url.startswith(("data:", "blob:", "chrome"))]

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def resize(self, width, height=800):
        """A window cannot be as narrow as a phone, so the screen is emulated."""
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def check_reads_on_a_phone(self):
        self.resize(PHONE_WIDTH)
        try:
            self.driver.execute_async_script(_TWO_FRAMES)
            assert self.run("return document.documentElement.scrollWidth") == PHONE_WIDTH
            size, text = min(self.run(_TEXT_SIZES))
            assert size >= 11, f"'{text}' is {size:.1f} px high"
            assert not (silent := self.run(_UNSIGNED_OVERFLOW)), silent
            assert not (texts := self.overprinted()), texts
        finally:
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def overprinted(self):
        """The level texts of the figures that meet another, or leave their figure."""
        return self.run(_OVERPRINTED)

    def screenshot(self, path):
        """Of the whole page."""
        size = self.driver.execute_cdp_cmd("Page.getLayoutMetrics", {})["cssContentSize"]
        options = {"captureBeyondViewport": True, "clip": size | {"scale": 1}}
        shot = self.driver.execute_cdp_cmd("Page.captureScreenshot", options)
        Path(path).write_bytes(base64.b64decode(shot["data"]))


@contextmanager
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    chromedriver = shutil.which("chromedriver")
    if not (chromium and chromedriver):
        missing("chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as driver:
        yield Page(driver)
