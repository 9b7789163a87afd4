"""Moving about the report in a real browser."""

import pytest
from playwright.sync_api import expect
from signals import entry, press

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]


@pytest.mark.parametrize("width", [1280, 390])
def test_back_closes_an_image_and_the_queue_keeps_its_place(report, visit, width):
    page = visit(report, width=width)
    page.get_by_role("link", name="Queue", exact=True).click()
    page.select_option("[name=show]", "fresh")
    page.get_by_role("button", name="Show more").click()
    row = page.locator(".entry").nth(100).get_attribute("data-row")
    entry(page, row).click()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(entry(page, row)).to_be_in_viewport()

    press(page, "j")
    page.locator("dialog .seen a").first.click()
    expect(page.locator("#view")).to_contain_text("Strongest")
    page.go_back()
    expect(page.locator("dialog output")).to_have_text("101 of 400")
    press(page, "Escape")
    expect(entry(page, row)).to_be_in_viewport()

    for name in ("Concepts", "Queue"):
        page.get_by_role("link", name=name, exact=True).click()
    expect(page.locator("[name=show]")).to_have_value("fresh")
    expect(entry(page, row)).to_be_in_viewport()
    page.reload()
    expect(entry(page, row)).to_be_in_viewport()


def test_images_that_were_closed_leave_nothing_for_back_to_step_through(report, visit):
    page = visit(report)
    page.get_by_role("link", name="Queue", exact=True).click()
    page.locator(".entry").first.wait_for()
    for _ in range(3):
        press(page, "j", "j", "Escape")
        page.wait_for_function("!location.hash.includes('image')")
    page.go_back()
    expect(page.locator(".answer")).to_be_visible()


@pytest.mark.parametrize("typed", ["Square", "red lamp", "red_lamp"])
def test_searching_for_a_concept_finds_the_images_that_have_it(report, visit, data, typed):
    page = visit(report, "view=queue")
    page.fill("[name=search]", typed)
    labelled = data.labels(["Square" if typed == "Square" else "RedLamp"]).sum()
    assert labelled <= int(page.locator("#count").inner_text().split()[0]) <= labelled + 7  # those labelled wrongly
