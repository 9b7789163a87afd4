import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file. Any message in the console, or any request for another address, fails the test."""
    page, faults, files = browser.new_page(), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url.startswith(("data:", "blob:", *files)) or faults.append(request.url))

    def call(file, place="", width=1280):
        files.append(file.as_uri())
        page.set_viewport_size({"width": width, "height": 800})
        page.goto("about:blank")
        page.goto(f"{file.as_uri()}#{place}")
        page.wait_for_selector("body[data-ready]")
        return page

    yield call
    page.close()
    assert not faults
