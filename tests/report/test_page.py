"""The report in a real browser."""

import shutil

import pytest
from helpers import LAMPS, lamps, ontology_of
from playwright.sync_api import sync_playwright

import cadnn_xai as cx
from cadnn_xai.report.page import write_report

MARKUP, FORMULA = "<img src=x onerror=alert(1)></script>", r"=$\frac{1$+cmd"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    ontology = ontology_of(
        folder,
        LAMPS + ' AnnotationAssertion(rdfs:label :Alarm "<b>loud alarm</b>")',
        aliases={MARKUP: "Left", FORMULA: "Right"},
    )
    data = lamps(ontology).select(concepts=[MARKUP, FORMULA, "Spare"])
    explainer = cx.fit_cadnn(data, levels=[cx.Level(data.concepts[:2], free=3)], backbone="mlp", epochs=20)
    data.class_labels[:20] = 1 - data.class_labels[:20]
    results = {"title": MARKUP, "seeds": [0], "methods": {FORMULA: [cx.evaluate(explainer, data, train=data)]}}
    write_report(folder, results, {FORMULA: explainer}, data)
    return folder / "report.html"


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_filters_stays_offline_and_keeps_names_as_text(report, width):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page(
            viewport={"width": width, "height": 800}
        )
        faults, requests = [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())

        text = page.inner_text("body")
        assert MARKUP in text and FORMULA in text and "<b>loud alarm</b>" in text and "Free neurons" in text
        assert page.locator("b, img[src=x]").count() == 0
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width

        shown = page.locator(".card:visible")
        everything = shown.count()
        page.check("[name=wrong]")
        assert 0 < shown.count() == page.locator(".card:has(.status.wrong)").count() < everything
        page.select_option("[name=status]", "undecided")
        assert (shown.count(), page.inner_text("#count")) == (0, f"0 of {everything} shown")
        page.select_option("[name=status]", "justified")
        assert shown.count() > 0
    assert not faults and [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
