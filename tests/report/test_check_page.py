"""The page of a classifier with no concepts, in a real browser."""

import re

import numpy as np
import pytest
from copying import Scripted, as_folders, copied, scenes, scripted
from playwright.sync_api import expect

import cadnn_xai as cx
from cadnn_xai.cli import verbs

pytestmark = pytest.mark.slow
NAMES = ("<i>no", "yes")


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """A tenth of the test images leak, one under another label. The model fails on the dark ones."""
    folder, labels, train = tmp_path_factory.mktemp("checked"), np.arange(300) % 2, scenes(60)
    test = np.concatenate([copied(train[:30], "flipped"), scenes(269, seed=1), train[50:51]])
    test[200:260] //= 3
    as_folders(folder / "train", scripted(train, labels[:60], True), labels[:60], NAMES)
    as_folders(folder / "test", scripted(test, labels, ~np.isin(np.arange(300), range(200, 245))), labels, NAMES)
    cx.check(Scripted(), folder / "train", folder / "test", output=folder / "review")
    return folder / "review/report.html"


def test_it_speaks_of_the_model_and_ends_with_a_step_that_exists(checked, visit):
    page = visit(checked)
    expect(page.locator("#overview h1")).to_have_text("Can this model be trusted?")
    expect(page.locator(".problem", has_text="training images hold a copy").locator("img")).to_have_count(2)
    named = re.findall(r"cadnn-xai (\w+)", page.locator("#overview > :last-child").inner_text())
    assert named and set(named) <= set(verbs.commands)


def test_the_evidence_shows_the_slice_the_leaks_and_the_clash(checked, visit):
    view = visit(checked, "view=data").locator("#view")
    expect(view).to_contain_text("where the picture is in the d")
    expect(view.locator(".pair")).to_have_count(13)
    expect(view.locator(".pair").last).to_contain_text(re.compile("299.png, labelled yes.*50.png, labelled <i>no"))


@pytest.mark.parametrize("place", ["classes", "classes&item=0", "queue", "queue&image=200"])
def test_no_view_speaks_of_reasons(checked, visit, place):
    text = visit(checked, f"view={place}").locator("body").inner_text()
    assert "<i>no" in text and not re.search("justified|concept|ontology|undefined|null", text, re.IGNORECASE)
