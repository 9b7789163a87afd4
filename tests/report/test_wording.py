"""What the cards and the views say, in a real browser."""

import numpy as np
import pytest
from helpers import LAMPS, lamps, ontology_of
from numpy_classifier import Lamps
from playwright.sync_api import expect
from signals import LABELS, cards_page, entry, press, report_page, signals, starred

import cadnn_xai as cx

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]


def test_the_proof_of_a_contradicted_class_ends_in_its_denial(report, visit):
    page = visit(report, "view=queue&show=unjustified")
    page.locator(".entry:has(.contradicted)", has=page.locator("strong", has_text="Alarm")).first.click()
    expect(page.locator("dialog .goal").first).to_have_text("not Alarm")


def test_a_contradicted_card_is_not_listed_as_having_untrue_reasons(report, visit, data):
    page = visit(report, "view=queue&show=unjustified")
    expect(entry(page, starred(data))).to_contain_text("contradicted")
    page.select_option("[name=show]", "untrue")
    expect(page.locator(".entry .justified").first).to_be_visible()
    expect(page.locator(".entry .contradicted")).to_have_count(0)


def explained(ontology, concepts, classes=("Alarm", "Quiet"), **options):
    justifier = cx.Justifier(ontology, classes=classes, concepts=list(concepts), **options)
    return justifier.explain({"classes": [[0.8, 0.2]], "concepts": [list(concepts.values())]})[0]


def test_a_repaired_proof_marks_the_values_that_were_repaired(explainer, data, visit, tmp_path):
    clashing = explained(explainer.ontology, {"RedLamp": 0.9, "Right": 0.9, "Star": 0.6, "Round": 0.55, "Square": 0.99})
    assert clashing.repaired.status == "justified"
    page = visit(cards_page(explainer, data, tmp_path, clashing))
    expect(page.locator(".seen .node", has_text="Star").first).to_have_text("not Star (40%)repaired")


def test_each_independent_class_that_holds_has_its_own_proof(explainer, data, visit, tmp_path):
    both = data.select(classes=["Alarm", "Armed"])
    lit = np.flatnonzero(data.labels(["Armed", "Alarm"]).all(axis=1))[-1:]
    mapped = cx.fit_mappings(cx.fit_classifier(both, backbone="mlp", epochs=20), both, shapes=[()])
    page = visit(cards_page(mapped, both.subset(lit), tmp_path, mapped.explain(both.images[lit])[0]))
    assert {text.removeprefix("not ") for text in page.locator(".goal").all_text_contents()} == {"Alarm", "Armed"}


def test_a_finding_shows_in_the_same_words_wherever_it_applies(report, visit):
    page = visit(report)
    problem = page.locator(".problem", has_text="ignores colour").locator("p").first.text_content()
    words = problem.split("serious")[1].split("Evidence")[0].strip()
    assert "RedLamp" in words
    for place in ("view=concepts&item=0", "view=classes&item=0"):
        expect(visit(report, place).locator("#view")).to_contain_text(words)
    expect(visit(report, "view=concepts&item=1").locator("#view")).not_to_contain_text(words)
    expect(visit(report, "view=concepts").locator("#view tr", has_text="RedLamp")).to_contain_text("serious")

    page, seen = visit(report, "view=queue&search=image+1"), set()
    press(page, "j")
    for _ in range(30):
        card = page.locator("dialog .reasons").text_content()
        card += "".join(page.locator(".suggestion").all_text_contents()).replace("RedLamp", "red lamp")
        seen.add(("red lamp" in card, words in page.locator("dialog").text_content()))
        press(page, "j")
    assert seen == {(True, True), (False, False)}


def test_a_suggestion_that_rests_on_a_faulted_concept_says_so(report, visit):
    suspects = entry(visit(report, LABELS), 0)
    expect(suspects.filter(has_text="known problem")).to_contain_text(["RedLamp"])
    expect(suspects.filter(has_not_text="known problem")).to_have_count(2)


def test_the_counts_of_images_are_explained_together(report, visit):
    text = visit(report).locator("#overview > p").first.inner_text()
    assert "400 images" in text and "200 of them" in text


def test_images_that_were_not_scored_are_not_said_to_be(explainer, data, visit, tmp_path):
    report_page(tmp_path, explainer, data.subset(slice(16)), browsed=data.subset(slice(16, 28)))
    expect(visit(tmp_path / "report.html").locator("#overview > p").first).to_contain_text("8 other images")


def test_the_runner_up_is_named_as_such(report, visit, data):
    row = 7 + np.flatnonzero(data.class_labels[7:, 0])[0]
    expect(visit(report, f"view=queue&image={row}").locator("dialog")).to_contain_text("The runner-up is Quiet")


@pytest.mark.parametrize("place", ["view=classes&item=0", "view=concepts&item=0", "view=edits", "view=queue&image=0"])
def test_a_percentage_under_a_picture_says_what_it_is(report, visit, place):
    captions = visit(report, place).locator("#view, dialog").locator(".thumbnail small, figcaption")
    figures = [text for text in captions.all_text_contents() if "%" in text]
    assert figures and all("score" in text for text in figures)


def test_a_classifier_with_no_untrained_copy_has_a_page_that_says_so(visit, tmp_path):
    class Bare(Lamps):
        untrained = cx.Classifier.untrained

    ontology = ontology_of(tmp_path, LAMPS)
    report = report_page(tmp_path, cx.fit_mappings(Bare(), lamps(ontology, 300), shapes=[()]), lamps(ontology, 60, 1))
    expect(visit(report).locator(".problem", has_text="no untrained copy")).to_have_count(1)
    expect(visit(report, "view=concepts&item=0").locator("#view")).to_contain_text("The same from pixels")


def test_an_explainer_with_no_concepts_has_every_view(data, visit, tmp_path):
    plain = cx.fit_cadnn(signals(data.ontology, 300, 0), levels=[], backbone="mlp", epochs=5)
    report = report_page(tmp_path, plain, data.subset(slice(60)))
    expect(visit(report).locator(".problem").first).to_contain_text("no concepts")
    for place in ("classes&item=0", "concepts", "edits", "patches", "queue&image=0"):
        expect(visit(report, f"view={place}").locator("#view h1")).to_have_count(1)
