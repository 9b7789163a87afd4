"""What labelling tools export. The usual six are l1 to l6, with Spotted in l1, l3 and l5, and Curled in l2 and l3."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from exported import (
    EXPORTS,
    HEALTH,
    TREES,
    USUAL,
    box_counts,
    extent,
    is_the_usual_six,
    labelme,
    region,
    task,
)
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.sources import Source

PLAIN = (EXPORTS / "hf_csv/metadata.csv").read_text()

pytestmark = pytest.mark.filterwarnings("error::cadnn_xai.errors.InputWarning")


@pytest.mark.parametrize(
    "path",
    [
        *("label_studio/export.json", "label_studio/export.csv", "hf_jsonl", "hf_jsonl/metadata.jsonl", "hf_csv"),
        *("two_image_folders/metadata.csv", "two_image_folders", "parquet/labels.parquet", "parquet"),
    ],
)
def test_the_usual_six(load, path):
    if "parquet" in path:
        pytest.importorskip("pyarrow")
    assert is_the_usual_six(load(path))


@pytest.mark.parametrize("path", ["pascal_voc", "pascal_voc/Annotations", "yolo", "yolo/data.yaml"])
def test_a_file_for_each_image_with_its_boxes(load, path):
    data = load(path, image_shape=(24, 12))
    assert is_the_usual_six(data) and box_counts(data) == [2, 1, 2, 0, 1, 0]
    np.testing.assert_allclose(data.boxes(0, "Spotted"), [[1, 4, 5, 16], [6, 4, 10, 16]], atol=1e-3)


@pytest.mark.parametrize(
    "path", ["coco_attributes/instances_default.json", "coco_attributes", "cvat_xml/annotations.xml", "cvat_xml"]
)
def test_attributes_are_concepts(load, path):
    data = load(path, TREES)
    assert data.concepts == ("Spotted", "colour: brown", "colour: green")
    expected = [[1, 1, 1, 1, 0, 0], [1, 0, 1, 0, 1, 0], [0, 1, 1, 0, 0, 0], [1, 0, 0, 1, 1, 1]]
    assert data.labels(["Oak", *data.concepts]).T.tolist() == expected
    if "coco" in path:
        assert [len(data.boxes(1, name)) for name in ("Oak", "colour: brown", "Spotted")] == [1, 1, 0]


def test_roboflow_has_splits_and_a_parent_category(load, leaves):
    parts = Source(str(EXPORTS / "roboflow_coco"), leaves, classes=HEALTH).parts()
    assert list(map(len, parts)) == [4, 1, 1]
    for data in (parts.train, load("roboflow_coco/train/_annotations.coco.json")):
        assert data.labels(["Spotted", "Curled", "Diseased"]).sum(axis=0).tolist() == [2, 2, 3] and len(data) == 4


def test_hugging_faces_objects_and_lists(load, write):
    objects = [{"bbox": [[1, 2, 4, 6]] * len(names), "category": names} for names in (["Spotted", "Curled"], [])]
    lines = [json.dumps({"file_name": f"l{n}.png", "objects": each}) for n, each in enumerate(objects, 1)]
    data = load(write("t.jsonl", "\n".join(lines)))
    assert data.concept_labels.tolist() == [[1, 1], [0, 0]] and data.boxes(0, "Curled") == [(1, 2, 5, 8)]
    names = [[name for name, holds in zip(("Spotted", "Curled"), row, strict=True) if holds] for row in USUAL]
    assert is_the_usual_six(load(write("t.json", [{"image": f"l{n}.png", "tags": t} for n, t in enumerate(names, 1)])))


def test_parquet_names_its_extra(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(cx.InputError, match=r"cadnn-xai\[parquet\]"):
        load("parquet/labels.parquet")


@pytest.mark.parametrize("last", ["", 'tip"'], ids=["never closed", "closed by another stray quote"])
@pytest.mark.parametrize("suffix", [".png", ""])
def test_a_quote_that_swallows_rows_is_refused(load, write, last, suffix):
    text = (EXPORTS / "unclosed_quote/labels.csv").read_text().replace("l5.png,1,0,", f"l5.png,1,0,{last}")
    with pytest.raises(cx.InputError, match=r'line 4: a quote \("\) opens'):
        load(write("t.csv", text.replace(".png", suffix)))


@pytest.mark.parametrize("note", ['"bent,\nat the tip"', "x" * 200_000], ids=["two lines", "very long"])
def test_an_odd_note_costs_no_row(load, write, note):
    text = (EXPORTS / "unclosed_quote/labels.csv").read_text().replace('"bent at the tip', note)
    assert is_the_usual_six(load(write("t.csv", text), ignore=["note"]))


def test_merged_cells_all_have_their_value(load, write):
    data = load("workbooks/merged_cells.xlsx", TREES, class_column="species")
    assert data.class_labels.sum(axis=0).tolist() == [4, 2]
    book = openpyxl.Workbook()
    for row in [["Leaves"], *(line.split(",") for line in PLAIN.splitlines())]:
        book.active.append(row)
    for cells in ("A1:C1", "B5:C5"):
        book.active.merge_cells(cells)
    book.save(path := write("t.xlsx", ""))
    assert is_the_usual_six(load(path))


def test_a_hidden_sheet_is_not_read(load):
    with pytest.warns(cx.InputWarning, match="hidden, and are not read: draft"):
        assert is_the_usual_six(load("workbooks/hidden_sheet.xlsx"))


def test_a_namesake_further_down_is_never_taken(load, copy):
    folder = copy("two_image_folders")
    shutil.copy(folder / "images_part_1/LEAF_0001.jpg", folder / "images_part_2")
    with pytest.raises(cx.InputError, match=r"'LEAF_0001' could be .*part_1.*part_2"):
        load(folder / "metadata.csv")
    folder = copy("hf_csv")
    (folder / "rejected").mkdir()
    (folder / "l2.png").rename(folder / "rejected/l2.png")
    with pytest.raises(cx.InputError, match=r"1 images are not in .*There is a .*rejected"):
        load(folder)


@pytest.mark.parametrize(("name", "inside"), [("hf_csv", "."), ("pascal_voc", "JPEGImages"), ("cvat_xml", "images")])
def test_images_that_the_labels_leave_out_are_counted(load, copy, name, inside):
    Image.new("L", (2, 2)).save((folder := copy(name)) / inside / "l7.png")
    with pytest.warns(cx.InputWarning, match="1 images are not in the labels, and are skipped: l7.png"):
        assert len(load(folder, TREES if name == "cvat_xml" else HEALTH)) == 6


def test_a_folder_with_several_tables_names_them(load):
    with pytest.raises(cx.InputError, match=r"several files of labels: export\.csv, export\.json"):
        load("label_studio")


def test_class_folders_come_before_other_metadata(load, copy):
    (folder := copy("train_and_test") / "train").joinpath("metadata.csv").write_text("camera,iso\nA,100")
    with pytest.warns(cx.InputWarning, match=r"metadata\.csv is not read"):
        assert len(load(folder, TREES)) == 4


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/5e1f0a25-l1.png",
        "/data/local-files/?d=leaves/l1.png",
        "s3://bucket/a/l1.png",
        "http://localhost:8080/data/upload/3/5e1f0a25-l%31.png",
    ],
)
def test_label_studios_addresses(load, write, address):
    task = json.loads((EXPORTS / "label_studio/export.json").read_text())[0] | {"data": {"image": address}}
    assert Path(load(write("t.json", [task])).files[0]).name == "l1.png"


def test_label_studio_leaves_unknown_what_is_disputed_cancelled_or_not_done(load, write):
    spot, curl = (region("rectanglelabels", name, x=0, y=0, width=50, height=50) for name in ("Spotted", "Curled"))
    tasks = [task(1, [spot], [spot, curl]), task(2), task(3, [spot], [curl]), task(4, [])]
    tasks[2]["annotations"][0]["was_cancelled"] = True
    with pytest.warns(cx.InputWarning, match=r"disagree.*l1\.png|no annotation.*l2\.png") as caught:
        data = load(write("t.json", tasks))
    np.testing.assert_array_equal(data.concept_labels, [[1, np.nan], [np.nan, np.nan], [0, 1], [0, 0]])
    assert len(caught) == 2


def test_voc_lists_give_the_splits_and_its_masks_are_kept(leaves, copy):
    folder = copy("pascal_voc")
    for name in ("ImageSets/Main", "SegmentationClass"):
        (folder / name).mkdir(parents=True)
    for name, text in (("trainval", "l1\nl2\nl3\nl4"), ("val", "l4"), ("test", "l5")):
        (folder / f"ImageSets/Main/{name}.txt").write_text(text)
    (folder / "labelmap.txt").write_text("# label:color_rgb:parts:actions\nbackground:0,0,0::\nSpotted:128,0,0::")
    mask = Image.new("RGB", (12, 12), (0, 128, 0))
    mask.paste((128, 0, 0), (1, 2, 5, 8))
    mask.save(folder / "SegmentationClass/l1.png")
    (path := folder / "Annotations/l1.xml").write_text(path.read_text().replace("l1.jpg", "l6.jpg"))
    with pytest.warns(cx.InputWarning, match=r"1 images are in no split.*l6|not in the labels.*l6"):
        parts = Source(str(folder), leaves, classes=HEALTH).parts()
    assert list(map(len, parts)) == [3, 1, 1] and Path(parts.train.files[0]).name == "l1.jpg"
    assert extent(parts.train.mask(0, "Spotted")) == ((1, 2, 5, 8), 24)


def test_yolo_as_roboflow_writes_it_with_outlines(leaves, tmp_path):
    for split, name, text in (("train", "l1", "1 0.25 0.25 0.75 0.25 0.75 0.5 0.25 0.5"), ("valid", "l2", "")):
        for part in ("images", "labels"):
            (tmp_path / split / part).mkdir(parents=True)
        shutil.copy(EXPORTS / f"hf_csv/{name}.png", tmp_path / split / "images")
        (tmp_path / split / f"labels/{name}.txt").write_text(text)
    (tmp_path / "train/labels/lost.txt").write_text("0 0.5 0.5 1 1")
    (tmp_path / "data.yaml").write_text(
        "train: ../train/images\nval: ../valid/images\ntest:\nnames: ['Spotted', 'Curled']"
    )
    with pytest.warns(cx.InputWarning, match=r"1 label files have no image.*lost\.txt"):
        train, validation, test = Source(str(tmp_path), leaves, classes=HEALTH).parts()
    assert (train.concept_labels.tolist(), validation.concept_labels.tolist(), test) == ([[0, 1]], [[0, 0]], None)
    assert extent(train.mask(0, "Curled")) == ((3, 3, 9, 6), 18) and train.boxes(0) == [(3, 3, 9, 6)]


def test_yolo_with_only_a_list_of_classes(load, copy):
    (folder := copy("yolo")).joinpath("data.yaml").unlink()
    (folder / "classes.txt").write_text("Spotted\nCurled\n")
    assert is_the_usual_six(load(folder))
    (folder / "labels/train/l4.txt").write_text("\n0 3 5 4 6")
    with pytest.raises(cx.InputError, match=r"l4\.txt, line 2: seems to be in pixels"):
        load(folder)


def test_coco_as_it_is_published(leaves, tmp_path):
    (tmp_path / "annotations").mkdir()
    for split, name in (("train", "train2017"), ("valid", "val2017")):
        shutil.copytree(EXPORTS / "roboflow_coco" / split, tmp_path / name)
        (tmp_path / name / "_annotations.coco.json").rename(tmp_path / f"annotations/instances_{name}.json")
    (tmp_path / "annotations/captions_val2017.json").write_text("{}")
    assert list(map(len, Source(str(tmp_path), leaves, classes=HEALTH).parts()[:2])) == [4, 1]


def test_a_folder_of_labelme_files(load, write):
    for number, (spotted, curled) in enumerate(USUAL, 1):
        content = labelme("rectangle", [[5, 8], [1, 2]]) | {
            "imagePath": f"l{number}.png",
            "flags": {"Curled": bool(curled)},
        }
        path = write(f"l{number}.json", content | {"shapes": content["shapes"] * spotted})
    assert is_the_usual_six(data := load(path.parent)) and data.boxes(0) == [(1, 2, 5, 8)]


CUB = {
    "images.txt": "1 001.Oak/l1.png\n2 002.Willow/l2.png\n3 001.Oak/l3.png",
    "classes.txt": "1 001.Oak\n2 002.Willow",
    "image_class_labels.txt": "1 1\n2 2\n3 1",
    "train_test_split.txt": "1 1\n2 1\n3 0",
    "bounding_boxes.txt": "1 1.0 2.0 4.0 6.0",
    "attributes.txt": "1 Spotted\n2 Curled",
    "attributes/image_attribute_labels.txt": "1 1 1 3 2.1\n1 2 0 4 0 1.5\n2 1 0 1 3.0\n2 2 1 4 1.0\n3 1 0 3 1",
    "parts/parts.txt": "1 leaf tip\n2 stalk",
    "parts/part_locs.txt": "1 1 3.0 6.0 1\n1 2 0.0 0.0 0",
}


@pytest.mark.parametrize("given", [".", "images.txt", "attributes/image_attribute_labels.txt"])
def test_cubs_files_of_ids(leaves, load, write, given):
    folder = min(write(name, text).parent for name, text in CUB.items())
    for name in CUB["images.txt"].split()[1::2]:
        (folder / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / Path(name).name).rename(folder / "images" / name)
    train, _, test = Source(str(folder / given), leaves, class_column="class").parts()
    np.testing.assert_array_equal(train.labels(["Oak", "Spotted", "Curled"]), [[1, 1, 0], [0, np.nan, 1]])
    assert (len(test), train.boxes(0, "Oak"), train.points(0)) == (1, [(1, 2, 5, 8)], [(3, 6)])
    (folder / "images.txt").unlink()
    with pytest.raises(cx.InputError, match=r"one of CUB's files of ids.*whole CUB_200_2011 folder"):
        load(folder / "image_class_labels.txt")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", '<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><annotations>&b;</annotations>', "entities"),
        ("a.yaml", "a: &a [x, x]\nnames: [*a, *a]", "line 2: has an alias"),
        ("a.yaml", "names: " + "[" * 5_000, "nested too deeply"),
        ("a.xml", '<annotations><track label="Oak"/></annotations>', "CVAT for images"),
        ("a.xml", "<dataset/>", "neither CVAT's XML nor Pascal VOC's"),
    ],
    ids=lambda text: text[:20],
)
def test_a_file_that_would_expand_or_is_of_another_kind_is_refused(load, write, name, text, cause):
    with pytest.raises(cx.InputError, match=cause):
        load(write(name, text))


@pytest.mark.parametrize(
    "path",
    ["yolo/data.yaml", "cvat_xml/annotations.xml", "hf_jsonl/metadata.jsonl", "label_studio/export.json", "pascal_voc"],
)
def test_inspect_takes_each_layout_for_labels(cli, path):
    described = json.loads(cli("inspect", EXPORTS / path, "--ontology", EXPORTS / "leaves.ofn", "--json")[1])
    assert (described["kind"], described["images"]) == ("labels", 6)
    assert described["marks"] == ({"boxes": 6} if path.startswith(("yolo", "pascal")) else {})


@pytest.mark.parametrize(
    "other", [PLAIN.replace("Curled", "Torn"), "label,meaning\nSpotted,dots as in l1.png\nCurled,bent"]
)
def test_another_sheet_is_warned_of_only_if_it_has_labels(load, write, recwarn, other):
    book = openpyxl.Workbook()
    for sheet, text in ((book.active, PLAIN), (book.create_sheet("more"), other)):
        for line in text.splitlines():
            sheet.append(line.split(","))
    book.save(path := write("t.xlsx", ""))
    assert is_the_usual_six(load(path))
    assert ["and not more" in str(warning.message) for warning in recwarn] == [True] * ("Torn" in other)


@pytest.mark.parametrize(("name", "text"), [("o.json", '{"graphs": []}'), ("o.owl.gz", ""), ("o.xml", "<Ontology/>")])
def test_inspect_takes_other_json_and_xml_for_an_ontology(cli, write, monkeypatch, name, text):
    monkeypatch.setattr("cadnn_xai.cli.inspect._ontology", lambda *_: ({}, ["an ontology"]))
    assert cli("inspect", write(name, text))[1] == "an ontology\n"


def test_folders_of_classes_load_without_an_ontology(cli):
    data = cx.load_dataset(EXPORTS / "other_suffixes")
    assert (data.classes, data.concepts, data.class_labels.sum(axis=0).tolist()) == (("Oak", "Willow"), (), [3, 3])
    assert json.loads(cli("inspect", EXPORTS / "train_and_test", "--json")[1])["test"]["images"] == 2
    with pytest.raises(cx.InputError, match="need their ontology"):
        cx.load_dataset(EXPORTS / "hf_csv")


def test_voc_in_a_folder_for_each_split_with_names_as_people_type_them(leaves, tmp_path):
    for split, number, typed in (("train", 1, "spotted "), ("train", 3, "Spotted"), ("valid", 5, "SPOTTED")):
        (tmp_path / split).mkdir(exist_ok=True)
        shutil.copy(EXPORTS / f"pascal_voc/JPEGImages/l{number}.jpg", tmp_path / split)
        text = (EXPORTS / f"pascal_voc/Annotations/l{number}.xml").read_text()
        (tmp_path / split / f"l{number}.xml").write_text(text.replace("Spotted", typed))
    train, validation, _ = Source(str(tmp_path), leaves, classes=HEALTH).parts()
    assert (train.concept_labels.tolist(), validation.concept_labels.tolist()) == ([[1, 0], [1, 1]], [[1, 0]])


def test_label_studios_csv_with_other_letter_case(load, write):
    header, rows = (EXPORTS / "label_studio/export.csv").read_text().split("\n", 1)
    assert is_the_usual_six(load(write("t.csv", f"{header.upper()}\n{rows}")))


@pytest.mark.parametrize("absolute", [False, True])
def test_yolo_searches_only_its_own_folder_or_the_one_given(load, copy, tmp_path, absolute):
    folder = copy("yolo")
    (path := tmp_path / "settings/data.yaml").parent.mkdir()
    place = f"train: {folder}/images/train" if absolute else "path: ../yolo\ntrain: images/train"
    path.write_text(f"{place}\nnames: [Spotted, Curled]")
    with pytest.raises(cx.InputError, match=r"is not in .*settings.*--images"):
        load(path)
    assert is_the_usual_six(load(path, images=folder))
