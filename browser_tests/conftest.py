"""Drives the real `sks ui` in the system's Chromium. SCREENSHOTS=FOLDER keeps pictures."""

import os
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support import REPOSITORY
from support.web import origin_of, running_ui

_SHARED = runpy.run_path(str(REPOSITORY / "tests/conftest.py"))
_FIXTURES = ("home", "project", "own", "serve", "model")
home, project, own, serve, model = (_SHARED[name] for name in _FIXTURES)

expect.set_options(timeout=30_000)

AXE = Path(sys.prefix) / "browser/node_modules/axe-core/axe.min.js"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def address():
    """Start the app. A test that needs variables set first asks for their fixture earlier."""
    with running_ui() as printed:
        yield printed


@pytest.fixture
def page(browser, address):
    """An admitted page. It must ask no other host for anything, and no script of its may fail."""
    origin = origin_of(address)
    context = browser.new_context(base_url=address, viewport={"width": 1200, "height": 800})
    context.set_default_timeout(30_000)
    local = (origin, "chrome://", "chrome-extension://")  # the last two are the PDF viewer
    faults = []

    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error.message))
    context.route(lambda url: not url.startswith(local), lambda route: refuse(route, faults))
    page.goto(address)
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def come_back(page):
    """Act as a user does who returns from another window."""
    return lambda: page.evaluate("dispatchEvent(new Event('focus'))")


def refuse(route, faults):
    faults.append(route.request.url)
    route.abort()


@pytest.fixture
def look(page):
    """Check the page as it is now: axe in both themes, and no sideways scrolling when narrow."""

    def check(name):
        page.evaluate(AXE.read_text("utf-8") + "; undefined")
        for theme in ("dark", "light"):
            page.emulate_media(color_scheme=theme)
            violations = page.evaluate("axe.run(document, {iframes: false})")["violations"]
            serious = [one for one in violations if one["impact"] in ("serious", "critical")]
            assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == []
            keep_picture(page, f"{name}-{theme}")
        size = page.viewport_size
        page.set_viewport_size({"width": 380, "height": 800})
        keep_picture(page, f"{name}-narrow")
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        page.set_viewport_size(size)

    return check


def keep_picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")
