"""Real Chromium, driven by Playwright, at a phone's size and a TV's."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from support.processes import PATIENCE

PHONE = {
    "viewport": {"width": 390, "height": 720},
    "device_scale_factor": 2,
    "has_touch": True,
    "is_mobile": True,
}
TV = {"viewport": {"width": 1920, "height": 1080}}


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium, which scripts/test installs on Debian")
    flags = ["--disable-quic", "--enable-unsafe-swiftshader", "--no-proxy-server"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def open_page(browser, url, screen):
    """Yield a page in a context of its own. Any error in it fails the test."""
    with browser.new_context(**screen) as context:
        context.set_default_timeout(1000 * PATIENCE)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda line: "GL_INVALID" in line.text and errors.append(line.text))
        page.on("console", lambda line: "WebGL: " in line.text and errors.append(line.text))
        page.goto(url)
        try:
            yield page
        finally:
            assert not errors, errors[0]
