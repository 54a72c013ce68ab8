"""Headless Chromium, with what a page logs and what it asks the network for."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver

from tests.optsvc.needs import missing

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,1000"
)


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

    def screenshot(self, path):
        """Of the whole page."""
        height = self.driver.execute_script("return document.documentElement.scrollHeight")
        self.driver.set_window_size(1280, height + 200)
        self.driver.save_screenshot(str(path))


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
