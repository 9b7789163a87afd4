"""The report in a real browser, from a table whose names hold HTML, a formula and Chinese."""

import csv

import numpy as np
import pytest
from helpers import LAMPS, lamps, ontology_of
from PIL import Image
from playwright.sync_api import expect

import cadnn_xai as cx
from cadnn_xai.cli import run
from cadnn_xai.data.sources import Source

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]
MARKUP, FORMULA, CHINESE = "<img src=x onerror=alert(1)></script>", r"=$\frac{1$+cmd", "警报"
ODD_FILE, MISLABELLED = '=1+1, <b>"细胞".png', 7


def write_table(folder, seed):
    """The class is CHINESE where the left and the right are lit. One image's label for the top row is wrong."""
    data, rows = lamps(ontology_of(folder, LAMPS), 240, seed), [["image", "kind", FORMULA, "right", "top"]]
    for row, (left, right, top) in enumerate(data.concept_labels.astype(int)):
        Image.fromarray(data.images[row]).save(folder / (name := ODD_FILE if row == MISLABELLED else f"{row}.png"))
        top_label = ("dark", "lit")[top ^ (row == MISLABELLED)]
        rows.append([name, CHINESE if left and right else MARKUP, left, right, top_label])
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    cx.draft_ontology(folder / "labels.csv", output=folder / "rules.ttl", class_column="kind")
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, training = (write_table(tmp_path_factory.mktemp("report"), seed) for seed in (0, 1))
    classifier = cx.fit_classifier(loaded(training), backbone="mlp", epochs=20)
    classifier.save(folder / "model.keras")
    cx.fit_mappings(classifier, loaded(training), shapes=[()]).save(folder / "mapped")
    options = [*table_options(folder), "--edit", "flip-vertical: top: lit=false", "-o", folder / "out"]
    assert run(list(map(str, ["evaluate", folder / "mapped", *options]))) == 0
    return folder


def table_options(folder):
    return ["--data", folder / "labels.csv", "--ontology", folder / "rules.ttl", "--class-column", "kind"]


def loaded(folder, **options):
    return cx.load_dataset(folder / "labels.csv", ontology=folder / "rules.ttl", class_column="kind", **options)


def assert_legible(page, width, *texts):
    for text in texts:
        expect(page.locator("body")).to_contain_text(text, use_inner_text=True)
    assert page.locator("b, img[src=x]").count() == 0
    page.evaluate("Promise.all([...document.images].map(image => image.decode()))")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [1280, 390])
def test_every_view_fits_and_keeps_names_as_text(folder, visit, width):
    page = visit(folder / "out/report.html", width=width)
    assert_legible(page, width, "Can these explanations be trusted?", "What this page leaves out")
    for clicks, texts in (
        (["Classes"], [MARKUP, CHINESE]),
        ([CHINESE], ["The ontology's rule", "The rule that the network learnt", FORMULA, "commonest reasons"]),
        ([FORMULA], ["Strongest", "Weakest", "Does the class depend on it?", "Under the built-in edits"]),
        (["Concepts", "top: lit"], ["Before and after it is changed", "Without it"]),
        (["Edits"], ["Made grey"]),
        (["Shortcuts"], ["Suspected shortcuts"]),
        (["Queue"], ["240 of 240"]),
    ):
        for name in clicks:
            page.get_by_role("link", name=name, exact=True).first.click()
            page.wait_for_function("document.querySelector('#view h1')")
        assert_legible(page, width, *texts)
    page.select_option("[name=class]", label=CHINESE)
    page.select_option("[name=show]", "fresh")
    page.locator(".entry:has(.justified)", has=page.locator("strong", has_text=CHINESE)).first.click()
    expect(page.locator("dialog .goal").first).to_have_text(CHINESE)
    expect(page.locator("dialog .seen").first).to_contain_text(FORMULA)
    assert page.evaluate("(box => box.scrollWidth <= box.clientWidth)(document.querySelector('dialog'))")


def test_every_problem_on_the_first_screen_leads_to_its_evidence(folder, visit):
    page = visit(folder / "out/report.html")
    links = page.locator(".problem a, .next a").evaluate_all("links => links.map(link => link.hash)")
    assert len(links) > 3
    for place in dict.fromkeys(links):
        page = visit(folder / "out/report.html", place[1:])
        expect(page.locator("#measures" if "to=measures" in place else "#view h1")).to_be_in_viewport()


def test_search_and_filters_narrow_the_queue_and_survive_a_reload(folder, visit):
    page = visit(folder / "out/report.html", "view=queue")
    page.keyboard.press("/")
    page.keyboard.type("23.PNG")
    expect(page.locator(".entry .file")).to_have_count(3)  # 23, 123 and 223
    page.reload()
    expect(page.locator("#count")).to_have_text("3 of 240 images")
    page.fill("[name=search]", "细胞")
    expect(page.locator(".entry .file")).to_contain_text([ODD_FILE])
    page.select_option("[name=show]", "corrected")
    expect(page.locator("#count")).to_have_text("0 of 240 images")


def test_corrections_by_keyboard_outlive_a_reload_and_train_again(folder, visit, cli, tmp_path, monkeypatch):
    page, before = visit(folder / "out/report.html", "view=queue&list=labels"), loaded(folder)
    expect(page.locator(".entry .file").first).to_contain_text(ODD_FILE)
    for key in ("j", "a", "Escape"):
        page.keyboard.press(key)
    page.select_option("[name=list]", "")
    page.fill("[name=search]", "/100.png")
    for key in ("Enter", "c", "ArrowUp" if before.class_labels[100, 1] else "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.get_by_label(FORMULA).select_option("unknown")
    page.reload()
    expect(page.locator("dialog .field.changed")).to_have_count(2)
    page.get_by_role("button", name="Close").click()
    page.fill("[name=search]", "/101.png")
    for key in ("Enter", "e", "End", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#download")).to_have_text("Download 3 corrected images")
    for key in ("u", "r", "Escape"):
        page.keyboard.press(key)
    expect(page.locator(".entry")).to_contain_text(["checked"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download 2 corrected images").click()
    download.value.save_as(table := tmp_path / "corrections.csv")
    cells = [cell for row in csv.reader(table.read_text(encoding="utf-8-sig").splitlines()) for cell in row]
    assert f"'{FORMULA}" in cells and not any(cell.startswith("=") for cell in cells)

    top, classes = before.labels(["top: dark", "top: lit"]), before.class_labels.copy()
    top[MISLABELLED], classes[100] = 1 - top[MISLABELLED], 1 - classes[100]
    parts, read = Source.parts, []
    monkeypatch.setattr(Source, "parts", lambda source: read.append(parts(source)) or read[-1])
    model = folder / "model.keras"
    for verb in (["map", model], ["graft", model], ["train", "--backbone", "mlp", "--epochs", 1]):
        code, _, error = cli(*verb, *table_options(folder), "--corrections", table, "-o", tmp_path / verb[0])
        assert code == 0, error
        trained_on = read.pop().train
        np.testing.assert_array_equal(trained_on.labels(["top: dark", "top: lit"]), top)
        np.testing.assert_array_equal(trained_on.labels(before.classes), classes)


def test_a_browser_that_keeps_nothing_says_so(folder, visit):
    page = visit(folder / "out/report.html", "view=queue&list=labels")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    for key in ("j", "a", "Escape"):
        page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_contain_text("will not keep your work")
    expect(page.locator("#download")).to_have_text("Download 1 corrected image")


def test_explain_writes_the_same_cards(folder, visit, cli, tmp_path):
    alarm = np.flatnonzero(loaded(folder).labels([CHINESE]))[-1]
    files = [folder / ODD_FILE, folder / f"{alarm}.png"]
    assert cli("explain", folder / "mapped", *files, "--html", tmp_path / "cards.html")[0] == 0
    page = visit(tmp_path / "cards.html", width=390)
    assert_legible(page, 390, ODD_FILE, FORMULA, "Why not", "the class followed changed concepts")
    page.fill("[name=search]", f"/{alarm}.png")
    expect(page.locator(".card")).to_have_count(1)
    expect(page.locator(".goal").first).to_have_text(CHINESE)
    assert page.locator(".tint").count() == 3
