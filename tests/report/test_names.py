"""A user's names and paths on the page, in a real browser."""

import pytest
from helpers import ontology_of
from playwright.sync_api import expect
from signals import CONCEPTS, OVERRIDE, RULES, cards_page, report_page, signals

import cadnn_xai as cx

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]


def test_no_local_path_is_shown(report, explainer, data, visit, tmp_path):
    text = visit(report).locator("main").text_content()
    assert "mapped" in text and str(report.parent) not in text
    page = visit(cards_page(explainer, data, tmp_path, explainer.explain(data.images[:1])[0]))
    expect(page.locator(".file")).to_have_text("photos/photo.png")
    assert "someone" not in page.content()


def reads_left_to_right(locator, word):
    """Whether the word's first letter is drawn to the left of its last."""
    return locator.evaluate(
        """(element, word) => {
            const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
            while (texts.nextNode() && !texts.currentNode.data.includes(word));
            const text = texts.currentNode, start = text.data.indexOf(word);
            const left = at => {
                range.setStart(text, at);
                range.setEnd(text, at + 1);
                return range.getBoundingClientRect().left;
            };
            return left(start) < left(start + word.length - 1);
        }""",
        word,
    )


@pytest.mark.parametrize("control", [OVERRIDE, f"\u2069{OVERRIDE}"])
def test_an_override_in_a_files_name_affects_only_that_name(explainer, data, visit, tmp_path, control):
    page = visit(cards_page(explainer, data, tmp_path, explainer.explain(data.images[:1])[0], f"a{control}gnp.png"))
    assert reads_left_to_right(page.locator("p:has(.file)"), " is ")


def test_an_override_in_a_class_or_concept_affects_only_that_name(explainer, data, visit, tmp_path):
    names = {"Alarm": f"Al{OVERRIDE}arm", "RedLamp": f"red {OVERRIDE}lamp"}
    labels = " ".join(f'AnnotationAssertion(rdfs:label :{name} "{label}")' for name, label in names.items())
    ontology = ontology_of(tmp_path, f"{RULES} {labels}")
    train, unseen = (
        cx.ConceptDataset(
            part.images,
            ontology=ontology,
            classes=[names["Alarm"], "Quiet"],
            class_labels=part.class_labels,
            concepts=[names["RedLamp"], *CONCEPTS[1:]],
            concept_labels=part.concept_labels,
        )
        for part in (signals(explainer.ontology, 600, 0), data)
    )
    mapped = cx.fit_mappings(cx.fit_classifier(train, backbone="mlp", epochs=20), train, shapes=[()])
    report_page(tmp_path, mapped, unseen, title=f"a{OVERRIDE}b")
    page = visit(tmp_path / "report.html")
    assert reads_left_to_right(page.locator("#overview > p").first, "images")
    assert reads_left_to_right(page.locator(".problem", has_text="ignores colour"), "Evidence")
    row = next(row for row in range(7, 400) if data.class_labels[row, 0] and not data.labels(["Star"])[row, 0])
    page = visit(tmp_path / "report.html", f"view=queue&image={row}")
    expect(page.locator("dialog .reason")).to_contain_text("lamp")
    assert reads_left_to_right(page.locator("dialog h3").first, "%)")
    assert reads_left_to_right(page.locator("dialog .reason"), "So it")
