"""A reviewer corrects labels in a real browser."""

import csv

import pytest
from playwright.sync_api import expect
from signals import LABELS, SHAPES, entry, press

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]


def corrections(page):
    """The download, as the names that it changes for each image."""
    if page.locator("#download").is_hidden():
        return {}
    with page.expect_download() as download:
        page.locator("#download").dispatch_event("click")
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    return {row.pop("image"): {name for name, value in row.items() if value} for row in rows}


def shown_image(page):
    return page.locator("dialog .file").inner_text()


def test_undo_takes_back_the_last_action_and_redo_repeats_it(report, visit):
    page = visit(report, LABELS)
    press(page, "j", "j", "a", "a")
    earlier = corrections(page)
    press(page, "k", "k", "k")
    first = shown_image(page)
    press(page, "a")
    later = corrections(page)
    assert later != earlier
    press(page, "u")
    assert (corrections(page), shown_image(page)) == (earlier, first)
    press(page, "y")
    assert corrections(page) == later
    press(page, "Escape", "u", "u", "u")
    assert corrections(page) == {}


def test_resetting_an_image_can_be_undone(report, visit):
    page = visit(report, "view=queue&image=9")
    page.get_by_label("RedLamp").select_option("unknown")
    page.reload()
    page.get_by_role("button", name="Reset").click()
    assert corrections(page) == {}
    press(page, "u")
    assert corrections(page) == {"image 9": {"RedLamp"}}


@pytest.mark.parametrize("width", [1280, 390])
def test_a_double_click_is_one_correction(report, visit, width):
    page = visit(report, f"{LABELS}&search=RedLamp", width)
    page.locator('.entry:not([data-row="0"])').first.click()
    image = shown_image(page)
    page.get_by_role("button", name="Accept").dblclick()
    assert corrections(page) == {image: {"RedLamp"}}


def test_a_held_key_is_one_correction(report, visit):
    page = visit(report, LABELS)
    press(page, "j")
    for _ in range(4):
        page.keyboard.down("a")
    assert sum(map(len, corrections(page).values())) <= 2  # a swapped shape changes two names
    expect(page.locator("dialog output")).to_contain_text("2 of")


def test_escape_cancels_a_value_that_keys_chose_and_enter_keeps_it(report, visit):
    page = visit(report, "view=queue&image=9")
    given = page.locator(".field.class select").input_value()
    press(page, "c", "u", "Escape")
    assert (corrections(page), page.locator(".field.class select").input_value()) == ({}, given)
    press(page, "c", "u", "Enter")
    assert corrections(page) == {"image 9": {"Alarm", "Quiet"}}


def test_keys_are_commands_again_once_the_mouse_has_chosen_a_value(report, visit):
    page = visit(report, "view=queue&image=9")
    (field := page.locator(".field.class select")).focus()
    field.select_option("01" if field.input_value() == "10" else "10")
    press(page, "u")
    assert corrections(page) == {}


def test_each_suspect_of_an_image_has_its_own_state(report, visit):
    page = visit(report, LABELS)
    expect(entry(page, 0)).to_have_count(3)
    entry(page, 0).first.click()
    press(page, "a", "Escape")
    expect(entry(page, 0).locator(".done")).to_have_text(["accepted"])
    entry(page, 0).nth(1).click()
    press(page, "r", "Escape")
    expect(entry(page, 0).locator(".done")).to_have_text(["accepted", "label kept"])
    page.select_option("[name=show]", "fresh")
    expect(entry(page, 0)).to_have_count(1)


def test_the_key_accepts_an_images_suggestions_in_turn(report, visit):
    page = visit(report, "view=queue&image=0")
    for accepted in (1, 2):
        press(page, "a")
        expect(page.get_by_role("button", name="Accept", pressed=True)).to_have_count(accepted)
    press(page, "a")
    assert len(corrections(page)["image 0"]) == 4 and shown_image(page) != "image 0"


def test_a_second_tabs_corrections_show_and_are_never_undone_from_the_first(report, visit):
    page = visit(report, "view=queue&image=9")
    page.get_by_label("RedLamp").select_option("unknown")
    with page.expect_popup() as popup:
        page.evaluate("open(location.href)")
    popup.value.get_by_label("Right").select_option("unknown")
    expect(page.locator(".field.changed")).to_have_count(2)
    press(page, "u")
    assert corrections(page) == {"image 9": {"RedLamp", "Right"}}


def test_a_group_has_a_plain_title_and_offers_only_its_values(report, visit):
    field = visit(report, "view=queue&image=9").locator(".field", has_text="Square")
    expect(field.locator("> span")).to_have_text("Concept group 1")
    expect(field.locator("option")).to_have_text([*SHAPES, "unknown"])
