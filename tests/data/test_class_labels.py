"""Data with classes and nothing else."""

import numpy as np
import pytest
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.sources import Source


def read(path, **options):
    return Source(str(path), classes_only=True, **options).parts()


def folders(root, names):
    for number, name in enumerate(names):
        (root / name).mkdir(parents=True)
        Image.new("L", (4, 4), 10 + number).save(root / name / "a.png")
    return root


def table(root, text):
    for number in range(4):
        Image.new("L", (4, 4), 10 + number).save(root / f"{number}.png")
    (root / "labels.csv").write_text(text, encoding="utf-8")
    return root / "labels.csv"


def names_of(data):
    return [data.classes[row.argmax()] if (row == 1).any() else None for row in data.class_labels]


@pytest.mark.parametrize(
    "names",
    [
        ["no", "yes"],
        ["0", "1", "2", "10"],
        ["Nothing", "Thing", "none", "unknown", "null"],
        ["a & b", "a, b", "not a", "a", "a or b", "(", "it's", "<b>", "猫", "+", "-", "C++", "C#", "x: y"],
    ],
)
def test_any_text_names_a_class(tmp_path, names):
    data = read(folders(tmp_path, names)).train
    assert dict(zip(data.images[:, 0, 0, 0] - 10, names_of(data), strict=True)) == dict(enumerate(names))
    assert np.array_equal(data.select(classes=data.classes[::-1]).class_labels, data.class_labels[:, ::-1])


def test_a_split_may_lack_a_class(tmp_path):
    train, _, test = read(folders(tmp_path, ["train/cat", "train/dog", "test/Dog", "test/eel"]))
    assert train.classes == test.classes == ("cat", "dog", "eel") and names_of(test) == ["dog", "eel"]


def test_other_columns_are_kept_and_never_refused(tmp_path):
    path = table(tmp_path, "image,kind,site,sick\n0.png,Cat,A,1\n1.png,cat,B,maybe\n2.png,dog,A,0\n3.png,,A,-1")
    with pytest.warns(cx.InputWarning, match="have no class.*line 5"):
        data = read(path, class_column="Kind").train
    assert names_of(data) == ["Cat", "Cat", "dog", None] and not data.concepts
    assert {heading: list(cells) for heading, cells in data.subset([1]).columns.items()} == {
        "site": ["B"],
        "sick": ["maybe"],
    }
    with pytest.raises(cx.InputError, match=r"--class-column or.* It has: image, kind"):
        read(path)


def test_stated_classes(tmp_path):
    root = folders(tmp_path, ["cat", "dog", "eel"])
    assert read(root, classes=["dog"]).train.class_labels.ravel().tolist() == [0, 1, 0]
    with pytest.warns(cx.InputWarning, match=r"left out: eel \(1\)"):
        assert names_of(read(root, classes=["Dog", "fox", "cat"]).train) == ["cat", "Dog"]
    with pytest.raises(cx.InputError, match="no image is of"):
        read(root, classes=["ant", "bee"])


def test_numbers_can_be_given_names(tmp_path):
    data = read(table(tmp_path, "image,label\n0.png,1\n1.png,0.0"), classes=["cat", "dog"]).train
    assert names_of(data) == ["dog", "cat"] and "classes" not in data.stated


def test_a_column_for_each_class(tmp_path):
    path = table(tmp_path, "image,Cat,Dog,site\n0.png,1,1,A\n1.png,no,yes,B\n2.png,0,0,A")
    data = read(path, classes=["dog", "cat"]).train
    assert data.class_labels.tolist() == [[1, 1], [1, 0], [0, 0]] and list(data.columns) == ["site"]
    with pytest.raises(cx.InputError, match="line 2, column 'site': 'A' is not a label"):
        read(path, classes=["dog", "site"])


def test_a_reviewers_corrections_move_an_image_to_another_class(tmp_path):
    (corrections := tmp_path / "corrections.csv").write_text("image,cat,dog\ncat/a.png,0,1")
    data = read(folders(tmp_path / "photos", ["cat", "dog"]), corrections=[corrections]).train
    assert names_of(data) == ["dog", "dog"]
