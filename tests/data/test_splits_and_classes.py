"""Data that comes divided, classes that go by numbers, and rows or cells that a fit must leave out."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.sources import Source

EXPORTS = Path(__file__).parent / "exports"
TREES = ["Oak", "Willow"]
NUMBERED = (EXPORTS / "numbered_folders/classes.txt").read_text().split()


@pytest.fixture
def divided(tmp_path):
    return shutil.copytree(EXPORTS / "train_and_test", tmp_path / "leaves")


@pytest.fixture
def table(tmp_path):
    shutil.copytree(EXPORTS / "hf_csv", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.csv"))

    def write(name, header, *rows, first=1):
        lines = [f"image,{header}", *(f"l{number}.png,{row}" for number, row in enumerate(rows, first))]
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return write


def stems(data):
    return [Path(file).stem for file in data.files]


def class_of_each(data):
    return dict(zip(stems(data), (data.classes[index] for index in data.class_labels.argmax(axis=1)), strict=True))


def test_load_dataset_keeps_the_test_folder_apart(leaves):
    with pytest.warns(cx.InputWarning, match="4 training images. The 2 test rows are kept apart"):
        data = cx.load_dataset(EXPORTS / "train_and_test", ontology=leaves, classes=TREES)
    assert class_of_each(data) == {"l1": "Oak", "l2": "Oak", "l3": "Willow", "l4": "Willow"}
    test = cx.load_dataset(EXPORTS / "train_and_test", ontology=leaves, classes=TREES, split="test")
    assert class_of_each(test) == {"l5": "Oak", "l6": "Willow"}


@pytest.mark.parametrize("name", ["val", "Valid", "VALIDATION"])
def test_the_folders_are_the_splits(leaves, divided, name):
    (divided / name).mkdir()
    (divided / "test/Oak").rename(divided / name / "Oak")
    (divided / "train").rename(divided / "Training")
    parts = Source(str(divided), leaves, classes=TREES).parts()
    assert list(map(stems, parts)) == [["l1", "l2", "l3", "l4"], ["l5"], ["l6"]]
    assert parts.test.class_labels.tolist() == [[0, 1]] and parts.test.concepts == parts.train.concepts


def test_images_in_no_split_or_with_no_labels_are_counted(leaves, divided):
    (divided / "test").rename(divided / "extra")
    shutil.copytree(divided / "extra/Oak", divided / "test")
    with pytest.warns(cx.InputWarning) as caught:
        train, _, test = Source(str(divided), leaves, classes=TREES).parts()
    said = " ".join(str(warning.message) for warning in caught)
    assert (len(train), test) == (4, None) and "2 images are in no split" in said and "its 1 images are skipped" in said


def test_a_class_may_be_called_train(tmp_path):
    for name in ("bus", "train"):
        (tmp_path / name).mkdir()
        Image.new("L", (2, 2)).save(tmp_path / name / f"{name}.png")
    ontology = tmp_path / "ontology.owl"
    ontology.write_text(
        "Prefix(:=<http://example.org/#>) Ontology(Declaration(Class(:Bus)) Declaration(Class(:Train)))"
    )
    data = cx.load_dataset(tmp_path, ontology=ontology, classes=["Bus", "Train"])
    assert class_of_each(data) == {"bus": "Bus", "train": "Train"}


def test_a_class_table_takes_its_splits_from_the_folders(leaves, divided):
    (divided / "trees.csv").write_text("tree,Spotted\nWillow,1\nOak,0")
    train, _, test = Source(str(divided / "trees.csv"), leaves, class_column="tree", images=divided).parts()
    assert (len(train), stems(test), test.labels(["Spotted"]).tolist()) == (4, ["l5", "l6"], [[0], [1]])


def test_a_folders_own_table_is_divided_as_its_images_are(leaves, divided):
    rows = [f"{path.relative_to(divided)},{path.parent.name}" for path in sorted(divided.rglob("*.png"))]
    (divided / "labels.csv").write_text("\n".join(["image,tree", *rows]))
    assert stems(Source(str(divided), leaves, classes=TREES).parts().test) == ["l5", "l6"]


def test_a_column_gives_the_splits(leaves, table):
    path = table("t.csv", "Split,tree", "train,Oak", "TEST,Oak", "train,Willow", "val,Willow")
    assert list(map(stems, Source(str(path), leaves, classes=TREES).parts())) == [["l1", "l3"], ["l4"], ["l2"]]
    assert len(cx.load_dataset(path, ontology=leaves, classes=TREES, ignore=["split"])) == 4
    with pytest.raises(cx.InputError, match=r"line 3, column 'split': 'trian' is none of train"):
        cx.load_dataset(table("t.csv", "split,tree", "train,Oak", "trian,Oak"), ontology=leaves, classes=TREES)


@pytest.mark.parametrize("class_column", ["tree", None])
def test_rows_of_a_third_class_are_left_out_and_counted(leaves, table, class_column):
    path = table("t.csv", "tree,Spotted", "Oak,1", "Torn,0", "Willow,0", "Torn,1", ",1")
    with pytest.warns(cx.InputWarning, match=r"2 rows are of none of the classes, and are left out: Torn \(2\)"):
        data = cx.load_dataset(path, ontology=leaves, classes=TREES, class_column=class_column)
    assert (stems(data), data.concepts, data.lines.tolist()) == (["l1", "l3", "l5"], ("Spotted",), [2, 4, 6])
    np.testing.assert_array_equal(data.class_labels, [[1, 0], [0, 1], [np.nan, np.nan]])


def test_other_rows_stay_as_negative_examples_of_independent_classes(leaves, table):
    path = table("t.csv", "marks,Lobed", "Spotted|Curled,1", "Torn,0", "Curled,0")
    for classes in (["Spotted", "Curled"], ["Spotted"]):
        assert len(cx.load_dataset(path, ontology=leaves, classes=classes, class_column="marks")) == 3


@pytest.mark.parametrize("split", ["validation", "test"])
@pytest.mark.parametrize("rare", ["purple", "brown"], ids=["not in the ontology", "in the ontology"])
def test_a_value_that_training_never_has_is_unknown_and_named(leaves, table, split, rare):
    train = table("t.csv", "tree,colour", "Oak,green", "Willow,green")
    other = table("v.csv", "tree,colour", "Oak,green", f"Willow,{rare}", first=3)
    with pytest.warns(cx.InputWarning, match=rf"count as unknown: '{rare}' \(line 3, column 'colour'\)"):
        parts = Source(str(train), leaves, class_column="tree", **{split: other}).parts()
    np.testing.assert_array_equal(getattr(parts, split).labels(["colour: green"]), [[1], [np.nan]])


def test_a_common_unknown_value_is_refused_without_false_counts(leaves, table):
    train = table("t.csv", "tree,colour", "Oak,green", "Willow,brown")
    other = table("v.csv", "tree,colour", "Oak,green", *["Oak,braun"] * 3, first=3)
    with pytest.raises(cx.InputError, match="line 3, column 'colour'") as refusal:
        Source(str(train), leaves, class_column="tree", validation=other).parts()
    assert "0 true" not in str(refusal.value)


def test_data_for_a_fitted_explainer_may_have_a_new_value_too(leaves, table):
    path = table("t.csv", "tree,colour", "Oak,green", "Willow,purple")
    with pytest.warns(cx.InputWarning, match="'purple'"):
        assert len(Source(str(path), leaves, classes=TREES, held_out=True).parts().train) == 2


@pytest.mark.parametrize("classes", [None, [NUMBERED[int(n)] for n in sorted(map(str, range(12)))]])
def test_a_class_list_names_numbered_folders_in_any_order_of_outputs(classes):
    data = Source(str(EXPORTS / "numbered_folders"), classes=classes).parts().train
    assert class_of_each(data) == {f"l{number}": name for number, name in enumerate(NUMBERED)}
    assert (list(data.classes), data.concepts) == (classes or NUMBERED, ("Evergreen",))


def test_without_a_class_list_the_numbers_are_positions_among_the_classes(tmp_path, cli):
    folder = shutil.copytree(EXPORTS / "numbered_folders", tmp_path / "d", ignore=shutil.ignore_patterns("*.txt"))
    assert class_of_each(Source(str(folder), classes=NUMBERED[::-1]).parts().train)["l10"] == "Ash"
    assert "nothing names the classes" in cli("inspect", folder)[2]
    (folder / "classes.txt").write_text("\n".join(f"{n} {name}" for n, name in enumerate(NUMBERED)))
    assert json.loads(cli("inspect", folder, "--json")[1])["classes"] == NUMBERED


@pytest.mark.parametrize("class_column", ["label", None])
def test_numbers_in_the_class_column_are_positions(leaves, table, class_column):
    options = {"ontology": leaves, "classes": TREES, "class_column": class_column}
    data = cx.load_dataset(EXPORTS / "integer_classes/labels.csv", **options)
    assert data.labels([*TREES, "Spotted"]).sum(axis=0).tolist() == [4, 2, 3]
    with pytest.raises(cx.InputError, match="numbered, but not from 0 to at most 1"):
        cx.load_dataset(table("t.csv", "label,Spotted", "1,0", "2,1"), **options)


def test_several_values_in_a_cell_all_hold_and_numbers_are_skipped(tmp_path, table):
    labels = {"Red": "colour: red", "Green": "colour: green", "Both": "colour: black & white"}
    axioms = " ".join(f'Declaration(Class(:{n})) AnnotationAssertion(rdfs:label :{n} "{t}")' for n, t in labels.items())
    (tmp_path / "o.ofn").write_text(f"Prefix(:=<http://example.org/#>) Ontology(Declaration(Class(:Ripe)) {axioms})")
    rows = ["red&green,1,0.01", "green,2,0.02", "black & white,3,0.01", "not available,4,not available"]
    with pytest.warns(cx.InputWarning, match="skipped: case, pixel size"):
        data = cx.load_dataset(
            table("t.csv", "colour,case,pixel size", *rows), ontology=tmp_path / "o.ofn", classes=["Ripe"]
        )
    np.testing.assert_array_equal(data.labels(list(labels.values())), [[1, 1, 0], [0, 1, 0], [0, 0, 1], [np.nan] * 3])


def test_the_data_says_what_its_user_chose(leaves, tmp_path):
    load = partial(cx.load_dataset, EXPORTS / "hf_csv", ontology=leaves)
    assert load(image_shape=(None, None, 3)).stated == set()
    assert load(classes=["Diseased"], image_shape=(4, 4), resize="bilinear").stated == {
        "classes",
        "image_shape",
        "resize",
    }
    assert load().select(classes=["Healthy"]).subset([0]).stated == {"classes"}
    assert Source(str(EXPORTS / "train_and_test"), leaves).parts().test.stated == set()
    folder = shutil.copytree(EXPORTS / "numbered_folders", tmp_path / "d")
    assert Source(str(folder), classes=NUMBERED).parts().train.stated == {"classes"}
    (folder / "classes.txt").write_text("\n".join(f"n0{number}" for number in range(12)))
    assert Source(str(folder), classes=NUMBERED).parts().train.stated == set()  # they named the folders


def test_a_column_that_restates_the_class_gives_no_concepts_unless_asked(tmp_path):
    kinds = [("benign", "cyst"), ("benign", "scar"), ("malignant", "ductal"), ("malignant", "lobular")]
    rows = [f"{n}.png,{','.join(kinds[n % 4])},{'oval' if (n % 4 < 2) ^ (n < 8) else 'jagged'}" for n in range(80)]
    for number in range(81):
        Image.new("L", (2, 2)).save(tmp_path / f"{number}.png")
    for name, lines in (("t.csv", rows), ("v.csv", ["80.png,benign,never seen,oval"])):
        (tmp_path / name).write_text("\n".join(["image,class,diagnosis,shape", *lines]))
    cx.draft_ontology(tmp_path / "t.csv", class_column="class", output=tmp_path / "o.ttl")
    source = partial(Source, str(tmp_path / "t.csv"), tmp_path / "o.ttl", class_column="class")
    assert source(validation=tmp_path / "v.csv").parts().validation.concepts == ("shape: jagged", "shape: oval")
    assert source(concepts=["diagnosis: cyst"]).parts().train.concept_labels.sum() == 20


@pytest.mark.filterwarnings("ignore:.*skipped. folder 1")
@pytest.mark.parametrize("pattern", ["download/{split}/{tree}", "{tree}/{split}"])
def test_splits_further_down_are_kept_apart_too(leaves, divided, tmp_path, pattern):
    for folder in divided.glob("*/*"):
        shutil.copytree(folder, tmp_path / "d" / pattern.format(split=folder.parent.name, tree=folder.name))
    train, _, test = Source(str(tmp_path / "d"), leaves, classes=TREES).parts()
    assert (len(train), class_of_each(test)) == (4, {"l5": "Oak", "l6": "Willow"})
    assert cx.load_dataset(tmp_path / "d", split="train").classes == tuple(TREES)


def test_a_column_of_names_in_a_test_table_may_lack_one_or_have_a_stray(leaves, table):
    train = table("t.csv", "tree,marks", "Oak,Spotted", "Willow,Curled|Spotted", "Oak,No Finding")
    test = table("e.csv", "tree,marks", "Oak,Spotted", "Oak,Mouldy", "Oak,No Finding", first=4)
    with pytest.warns(cx.InputWarning, match=r"count as unknown: 'Mouldy' \(line 3, column 'marks'\)\.$"):
        parts = Source(str(train), leaves, class_column="tree", test=test, means_none=["No Finding"]).parts()
    np.testing.assert_array_equal(parts.test.labels(["Spotted", "Curled"]), [[1, 0], [np.nan, np.nan], [0, 0]])


def test_codes_as_numpy_saves_them(leaves, table):
    path = table("t.csv", "label,Spotted", "0.000e+00,1", "1.000e+00,0")
    assert class_of_each(cx.load_dataset(path, ontology=leaves, classes=TREES)) == {"l1": "Oak", "l2": "Willow"}
