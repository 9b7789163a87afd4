"""A reviewer at work in a real browser, on a network that ignores colour, and labels with known mistakes."""

import csv
from pathlib import Path

import numpy as np
import pytest
from helpers import lamps, ontology_of
from playwright.sync_api import expect

import cadnn_xai as cx
from cadnn_xai.audit.evaluate import audit_parts
from cadnn_xai.report.page import gallery_page, write_report

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]
SHAPES, OVERRIDE = ["Round", "Square", "Star", "Cross"], "\u202e"
CONCEPTS = ["RedLamp", "Right", *SHAPES]
RULES = f"""
    EquivalentClasses(:Alarm ObjectIntersectionOf(:Armed ObjectComplementOf(:Star)))
    EquivalentClasses(:Armed ObjectIntersectionOf(:RedLamp :Right))
    EquivalentClasses(:Quiet ObjectComplementOf(:Alarm))
    DisjointClasses(:{" :".join(SHAPES)})"""
LABELS = "view=queue&list=labels"


def signals(ontology, count, seed):
    """White lamps under a mark whose place is the shape. Unlike the ontology, the classes take no notice of a star."""
    lit, shapes = lamps(ontology, count, seed), np.random.default_rng(seed + 9).integers(4, size=count)
    images, sides = lit.images, lit.concept_labels[:, :2]
    images[:, 0] = 255 * np.eye(4, dtype=np.uint8)[shapes].repeat(2, axis=1)[..., None]
    return cx.ConceptDataset(
        images,
        ontology=ontology,
        classes=["Alarm", "Quiet"],
        class_labels=1 - sides.all(axis=1),
        concepts=CONCEPTS,
        concept_labels=np.hstack([sides, np.eye(4)[shapes]]),
    )


def starred(data):
    """The last image whose class the ontology denies."""
    return np.flatnonzero((data.class_labels[:, 0] == 1) & (data.images[:, 0, 4, 0] == 255))[-1]


@pytest.fixture(scope="module")
def explainer(tmp_path_factory):
    ontology = ontology_of(
        tmp_path_factory.mktemp("rules"), f"{RULES} Declaration(Class(:Left)) SubClassOf(:Spare :Left)"
    )
    train = signals(ontology, 600, 0)
    return cx.fit_mappings(cx.fit_classifier(train, backbone="mlp", epochs=20), train, shapes=[()])


@pytest.fixture(scope="module")
def data(explainer):
    """Image 0 has three wrong labels, and the next six have one each. One star is labelled a cross."""
    data = signals(explainer.ontology, 400, 1)
    labels = data.concept_labels
    labels[starred(data), 2:] = 0, 0, 0, 1
    labels[:7, 0], labels[0, 1], labels[0, 2:] = 1 - labels[:7, 0], 1 - labels[0, 1], np.roll(labels[0, 2:], 1)
    return data


@pytest.fixture(scope="module")
def report(explainer, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("signals")
    name, audit = str(folder / "mapped"), cx.evaluate(explainer, data, reading="threshold")
    results = {"title": "signals", "seeds": [0], "methods": {name: [audit]}}
    write_report(folder, results, {name: explainer}, audit_parts(data, None, 0)[1], reviewed=data)
    return folder / "report.html"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def corrections(page):
    """The download, as the names that it changes for each image."""
    if page.locator("#download").is_hidden():
        return {}
    with page.expect_download() as download:
        page.locator("#download").dispatch_event("click")
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    return {row.pop("image"): {name for name, value in row.items() if value} for row in rows}


def entry(page, row):
    return page.locator(f'.entry[data-row="{row}"]')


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


def gallery(explainer, data, folder, explanation, name="photo.png"):
    html = gallery_page(explainer, data.images[:1], [explanation], [Path("/home/someone/photos") / name], {})
    (folder / "cards.html").write_text(html, encoding="utf-8")
    return folder / "cards.html"


def explained(ontology, concepts, classes=("Alarm", "Quiet"), **options):
    justifier = cx.Justifier(ontology, classes=classes, concepts=list(concepts), **options)
    return justifier.explain({"classes": [[0.8, 0.2]], "concepts": [list(concepts.values())]})[0]


def test_a_repaired_proof_marks_the_values_that_were_repaired(explainer, data, visit, tmp_path):
    clashing = explained(explainer.ontology, {"RedLamp": 0.9, "Right": 0.9, "Star": 0.6, "Round": 0.55, "Square": 0.99})
    assert clashing.repaired.status == "justified"
    page = visit(gallery(explainer, data, tmp_path, clashing))
    expect(page.locator(".seen .node", has_text="Star").first).to_have_text("not Star (40%)repaired")


def test_each_independent_class_that_holds_has_its_own_proof(explainer, data, visit, tmp_path):
    both = data.select(classes=["Alarm", "Armed"])
    lit = np.flatnonzero(data.labels(["Armed", "Alarm"]).all(axis=1))[-1:]
    mapped = cx.fit_mappings(cx.fit_classifier(both, backbone="mlp", epochs=20), both, shapes=[()])
    page = visit(gallery(mapped, both.subset(lit), tmp_path, mapped.explain(both.images[lit])[0]))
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


def test_the_counts_of_images_are_explained_together(report, visit):
    text = visit(report).locator("#overview > p").first.inner_text()
    assert "400 images" in text and "200 of them" in text


def test_images_that_were_not_scored_are_not_said_to_be(explainer, data, visit, tmp_path):
    scored = data.subset(slice(16))
    results = {"title": "signals", "seeds": [0], "methods": {"own": [cx.evaluate(explainer, scored)]}}
    write_report(tmp_path, results, {"own": explainer}, scored, reviewed=data.subset(slice(16, 28)))
    expect(visit(tmp_path / "report.html").locator("#overview > p").first).to_contain_text("8 other images")


def test_a_second_tabs_corrections_show_and_are_never_undone_from_the_first(report, visit):
    page = visit(report, "view=queue&image=9")
    page.get_by_label("RedLamp").select_option("unknown")
    with page.expect_popup() as popup:
        page.evaluate("open(location.href)")
    popup.value.get_by_label("Right").select_option("unknown")
    expect(page.locator(".field.changed")).to_have_count(2)
    press(page, "u")
    assert corrections(page) == {"image 9": {"RedLamp", "Right"}}


def test_no_local_path_is_shown(report, explainer, data, visit, tmp_path):
    text = visit(report).locator("main").text_content()
    assert "mapped" in text and str(report.parent) not in text
    page = visit(gallery(explainer, data, tmp_path, explainer.explain(data.images[:1])[0]))
    expect(page.locator(".file")).to_have_text("photos/photo.png")
    assert "someone" not in page.content()


def test_the_runner_up_is_named_as_such(report, visit, data):
    row = 7 + np.flatnonzero(data.class_labels[7:, 0])[0]
    expect(visit(report, f"view=queue&image={row}").locator("dialog")).to_contain_text("The runner-up is Quiet")


@pytest.mark.parametrize("place", ["view=classes&item=0", "view=concepts&item=0", "view=edits", "view=queue&image=0"])
def test_a_percentage_under_a_picture_says_what_it_is(report, visit, place):
    captions = visit(report, place).locator("#view, dialog").locator(".thumbnail small, figcaption")
    figures = [text for text in captions.all_text_contents() if "%" in text]
    assert figures and all("score" in text for text in figures)


def test_a_group_has_a_plain_title_and_offers_only_its_values(report, visit):
    field = visit(report, "view=queue&image=9").locator(".field", has_text="Square")
    expect(field.locator("> span")).to_have_text("Concept group 1")
    expect(field.locator("option")).to_have_text([*SHAPES, "unknown"])


@pytest.mark.parametrize("typed", ["Square", "red lamp", "red_lamp"])
def test_searching_for_a_concept_finds_the_images_that_have_it(report, visit, data, typed):
    page = visit(report, "view=queue")
    page.fill("[name=search]", typed)
    labelled = data.labels(["Square" if typed == "Square" else "RedLamp"]).sum()
    assert labelled <= int(page.locator("#count").inner_text().split()[0]) <= labelled + 7  # those labelled wrongly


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
    page = visit(gallery(explainer, data, tmp_path, explainer.explain(data.images[:1])[0], f"a{control}gnp.png"))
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
    results = {"title": f"a{OVERRIDE}b", "seeds": [0], "methods": {"own": [cx.evaluate(mapped, unseen)]}}
    write_report(tmp_path, results, {"own": mapped}, unseen)
    page = visit(tmp_path / "report.html")
    assert reads_left_to_right(page.locator("#overview > p").first, "images")
    assert reads_left_to_right(page.locator(".problem", has_text="ignores colour"), "Evidence")
    row = next(row for row in range(7, 400) if data.class_labels[row, 0] and not data.labels(["Star"])[row, 0])
    page = visit(tmp_path / "report.html", f"view=queue&image={row}")
    expect(page.locator("dialog .reason")).to_contain_text("lamp")
    assert reads_left_to_right(page.locator("dialog h3").first, "%)")
    assert reads_left_to_right(page.locator("dialog .reason"), "So it")
