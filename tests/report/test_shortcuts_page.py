"""A shortcut that is spread over the picture, on the page, in a real browser."""

import pytest
from playwright.sync_api import expect
from sources import Shapes, pictures

import cadnn_xai as cx

pytestmark = pytest.mark.slow


def test_the_first_screen_and_the_evidence_show_it_before_and_after(visit, tmp_path):
    cx.check(Shapes("tint"), pictures("tint"), output=tmp_path / "review")
    first = visit(tmp_path / "review/report.html").locator(".problem").first
    expect(first).to_contain_text("pictures of Square are tinted blue")
    expect(first.locator("img")).to_have_count(2)
    for place in ("patches", "classes&item=2"):
        view = visit(tmp_path / "review/report.html", f"view={place}").locator("#view")
        expect(view).to_contain_text("the network acts on it")
        expect(view.locator(".pair")).to_have_count(6)
        assert "undefined" not in view.inner_text()
