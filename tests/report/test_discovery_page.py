"""Name, label and download in a real browser, and go on from the download to an explanation."""

import csv
import json
import shlex

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from spots import CLASSES, COLOURS, Spotter, as_folders, as_keras, spots

import cadnn_xai as cx

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]
IMAGES, KINDS, HAS, _ = spots(240)


def row_of(name):
    return int(name.rpartition("/")[2].removesuffix(".png"))


def numbers(folder):
    """Of the pattern for each colour."""
    with (folder / "concepts.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    scores, has = np.array([row[1:] for row in rows], float), HAS[[row_of(row[0]) for row in rows]]
    return dict(zip(COLOURS, 1 + np.corrcoef(has.T, scores.T)[:3, 3:].argmax(axis=1), strict=True))


def name(page, number, text):
    page.get_by_label(f"Name of pattern {number}", exact=True).fill(text)
    page.keyboard.press("Enter")


def label(page, folder, answers, count=20):
    """`answers` gives the keys for an image's colours."""
    page.click("nav a[data-view=label]")
    expect(page.locator(".questions")).to_be_visible()
    for image in json.loads((folder / "results.json").read_text())["to_label"][:count]:
        page.keyboard.type(answers(HAS[row_of(image)]))


def truly(has):
    return "".join("y" if colour else "n" for colour in has)


def downloaded(page, path):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(path)
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("found")
    cx.discover(
        Spotter(),
        as_folders(folder / "photos", IMAGES, KINDS, ["-cherry", "<b>lime", "unknown"]),
        output=folder / "out",
    )
    return folder / "out"


def test_from_the_page_to_a_justified_explanation_and_the_next_images_to_label(visit, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    as_folders(tmp_path / "my photos", IMAGES, KINDS)
    as_keras().save("model.keras")
    printed = cli("discover", "model.keras", "--data", "my photos", "-o", "out")[1]
    page = visit(tmp_path / "out/report.html")
    for colour, number in numbers(tmp_path / "out").items():
        name(page, number, f"{colour} spot")
    label(page, tmp_path / "out", truly)
    page.get_by_role("link", name="use the labels", exact=True).click()
    expect(page.locator(".standings .tag")).to_have_text(["goes with the class"] * 2 + ["borne out"])
    rows = downloaded(page, saved := tmp_path / "Downloads/labels (1).csv")
    assert len(rows) == 240 and all(row["class"] for row in rows) and sum(bool(row["red spot"]) for row in rows) == 20

    commands = page.locator(".command").all_inner_texts()
    assert len(commands) == 2 and all(command in printed for command in commands)
    drafting, mapping = (
        [str(saved) if word == "labels.csv" else word for word in shlex.split(c)[1:]] for c in commands
    )
    for arguments in (drafting, mapping, ["graft", *mapping[1:-1], "grafted"]):
        code, _, error = cli(*arguments)
        assert code == 0, error
    assert "picked for labelling" in error
    images, _, has, _ = spots(30, seed=5)
    for explainer in map(cx.Explainer.load, ("explainer", "grafted")):
        for explanation, colours in zip(explainer.explain(images), has, strict=True):
            assert explanation.status == "justified"
            assert [explanation.observations[f"{colour} spot"] for colour in COLOURS] == colours.tolist()

    table = ["--data", saved, "--images", "my photos", "--class-column", "class"]
    code, _, error = cli("evaluate", "explainer", *table, "-o", "review")
    assert code == 0, error
    page = visit(tmp_path / "review/report.html")
    page.get_by_role("link", name="label these 40 images").click()
    offered = page.locator(".entry .file").all_inner_texts()
    assert len(offered) == 40 and not {*map(row_of, offered)} & {
        row_of(row["image"]) for row in rows if row["red spot"]
    }
    page.locator(".entry").first.click()
    page.get_by_label("blue spot").select_option(str(int(HAS[row_of(offered[0]), 2])))
    page.keyboard.press("Escape")
    downloaded(page, tmp_path / "corrections.csv")
    data = cx.load_dataset(
        saved, ontology="rules.ttl", images="my photos", class_column="class", corrections="corrections.csv"
    )
    assert data.is_chosen.sum() == 21 and row_of(offered[0]) in map(row_of, data.files[data.is_chosen])


def test_a_rejected_pattern_gives_a_command_that_repairs_this_model_alone(visit, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    as_folders(tmp_path / "photos", IMAGES, KINDS)
    (model := as_keras()).save("model.keras")
    cli("discover", "model.keras", "--data", "photos", "-o", "out")
    page = visit(tmp_path / "out/report.html")
    page.locator("#pattern-2").get_by_role("button", name="Reject").click()
    page.get_by_role("link", name="Step 3").click()
    arguments = shlex.split(page.locator(".command").inner_text())[1:]
    code, printed, error = cli(*arguments)
    assert code == 0 and "with the suspects swapped" in printed and (tmp_path / "repaired/repaired.keras").is_file(), (
        error
    )
    assert "there are 3 patterns" in cli(*arguments, "--force", "--reject", 4)[2]
    model.set_weights([1.5 * weights for weights in model.get_weights()])
    model.save("model.keras")
    assert "patterns are of another model" in cli(*arguments, "--force")[2]


def test_a_name_is_unverified_until_the_labels_bear_it_out(found, visit):
    page, number = visit(found / "report.html"), numbers(found)
    name(page, number["red"], "reddish")
    name(page, number["green"], "bluish")
    expect(page.locator(".pattern .note .tag")).to_have_text(["unverified"] * 2)
    label(page, found, lambda has: truly(has[[0, 2]]))
    page.click("nav a[data-view=use]")
    expect(page.locator(".standings .tag")).to_have_text(["goes with the class", "labels disagree"])
    expect(page.locator(".standings tr").nth(1)).to_contain_text("anything that goes with the class")


def test_work_survives_a_reload_a_new_name_and_a_merge(found, visit, tmp_path):
    page = visit(found / "report.html")
    name(page, 1, "first")
    page.get_by_label("Merge pattern 2 with").select_option("first")
    page.get_by_label("A concept of your own").fill("mine")
    page.keyboard.press("Enter")
    label(page, found, lambda _: "ys", 3)
    page.keyboard.type("nu")
    page = visit(found / "report.html")
    expect(page.locator("#pattern-2")).to_contain_text("Merged with 1")
    name(page, 2, "")
    name(page, 1, "renamed")
    page.get_by_label("Remove mine").click()
    rows = downloaded(page, tmp_path / "labels.csv")
    assert list(rows[0]) == ["image", "class", "chosen_by", "renamed"]
    assert sorted(row["renamed"] for row in rows) == [""] * 237 + ["yes"] * 3
    page.click("nav a[data-view=label]")
    expect(page.locator("#view h1")).to_have_text("Does image 4 show this?")


def test_labels_outlast_a_new_search_that_offers_other_images(visit, tmp_path):
    photos = as_folders(tmp_path / "photos", IMAGES, KINDS)
    first = cx.discover(Spotter(), photos, output=tmp_path / "out")["to_label"][:3]
    page = visit(tmp_path / "out/report.html")
    for text in ("size < 5", "size > 5"):
        page.get_by_label("A concept of your own").fill(text)
        page.keyboard.press("Enter")
    label(page, tmp_path / "out", lambda _: "yn", 3)
    (photos / first[0]).unlink()
    files = [file.relative_to(photos).as_posix() for file in sorted(photos.glob("*/*.png"))]
    lines = [f"{file},{file.partition('/')[0]},{'test' if file in first else 'train'}" for file in files]
    (tmp_path / "only.csv").write_text("\n".join(["image,class,split", *lines]))
    again = cx.discover(Spotter(), tmp_path / "only.csv", images=photos, output=tmp_path / "out", force=True)
    assert not {*first} & {*again["to_label"]}
    rows = downloaded(visit(tmp_path / "out/report.html"), tmp_path / "labels.csv")
    assert {row["image"] for row in rows if (row["size < 5"], row["size > 5"]) == ("yes", "no")} == {*first[1:]}


def test_cropping_to_masks_is_carried_on_to_the_download(visit, tmp_path):
    photos, mask = as_folders(tmp_path / "photos", IMAGES[:60], KINDS[:60]), np.zeros((24, 24), np.uint8)
    mask[2:22, 2:22] = 255
    Image.fromarray(mask).save(photos / "outline.png")
    lines = [f"{CLASSES[kind]}/{row}.png,{CLASSES[kind]},outline.png" for row, kind in enumerate(KINDS[:60])]
    (photos / "all.csv").write_text("\n".join(["image,class,outline_mask", *lines]))
    cx.discover(Spotter(), photos / "all.csv", masks="outline_mask", crop_to_masks=True, output=tmp_path / "out")
    name(page := visit(tmp_path / "out/report.html"), 1, "spot")
    label(page, tmp_path / "out", lambda has: truly(has[:1]))
    page.click("nav a[data-view=use]")
    expect(page.locator(".command").last).to_contain_text("--crop-to-masks")
    expect(page.locator(".command").last).to_contain_text("--masks mask")
    assert {row["mask"] for row in downloaded(page, tmp_path / "labels.csv")} == {"outline.png"}
    assert cx.draft_ontology(tmp_path / "labels.csv", class_column="class")["concepts"] == ["spot"]


def test_text_stays_text(found, visit, tmp_path):
    page, typed = visit(found / "report.html"), ['=1+1, "so"', "<img src=x onerror=alert(1)>", "ébène; 黒"]
    for refused in ("Unknown", "image", "?!"):
        name(page, 1, refused)
        expect(page.locator("#pattern-1 .fault")).not_to_be_empty()
    for number, text in zip(numbers(found).values(), typed, strict=True):
        name(page, number, text)
    label(page, found, truly)
    expect(page.locator(".questions li > :first-child")).to_have_text(typed)
    rows = downloaded(page, table := tmp_path / "labels.csv")
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in (*row, *row.values()))
    draft = cx.draft_ontology(table, class_column="class", output=tmp_path / "rules.ttl")
    assert (draft["classes"], draft["concepts"]) == (["-cherry", "<b>lime", "unknown class"], typed)
    data = cx.load_dataset(table, ontology=tmp_path / "rules.ttl", images=found.parent / "photos", class_column="class")
    assert data.concepts == tuple(typed) and data.is_chosen.sum() == 20
