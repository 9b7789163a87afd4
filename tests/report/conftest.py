import shutil

import numpy as np
import pytest
from helpers import ontology_of
from playwright.sync_api import expect, sync_playwright
from signals import RULES, report_page, signals, starred

import cadnn_xai as cx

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


@pytest.fixture(scope="session")
def explainer(tmp_path_factory):
    ontology = ontology_of(
        tmp_path_factory.mktemp("rules"), f"{RULES} Declaration(Class(:Left)) SubClassOf(:Spare :Left)"
    )
    train = signals(ontology, 600, 0)
    return cx.fit_mappings(cx.fit_classifier(train, backbone="mlp", epochs=20), train, shapes=[()])


@pytest.fixture(scope="session")
def data(explainer):
    """Image 0 has three wrong labels, and the next six have one each. One star is labelled a cross."""
    data = signals(explainer.ontology, 400, 1)
    labels = data.concept_labels
    labels[starred(data), 2:] = 0, 0, 0, 1
    labels[:7, 0], labels[0, 1], labels[0, 2:] = 1 - labels[:7, 0], 1 - labels[0, 1], np.roll(labels[0, 2:], 1)
    return data


@pytest.fixture(scope="session")
def report(explainer, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("signals")
    return report_page(folder, explainer, data, name=str(folder / "mapped"), reading="threshold")
