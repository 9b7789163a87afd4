import numpy as np
import openpyxl
import pytest
from helpers import FASHION, TRAINS
from PIL import Image

import cadnn_xai as cx

CLEAN = "image,Sandal,Sneaker,Coat\n10.png,1,0,0\n2.png,0,,0\né 1.png,0,0,1\n"
EXPECTED = [[1, 0, 0], [0, np.nan, 0], [0, 0, 1]]


@pytest.fixture(scope="module")
def ontology():
    return cx.Ontology(FASHION)


@pytest.fixture
def load(tmp_path, ontology):
    for name, shade in (("10.png", 10), ("2.png", 2), ("é 1.png", 1)):
        Image.new("L", (5 + shade, 4), shade).save(tmp_path / name)

    def call(content, **options):
        if content is not None:
            (tmp_path / "labels.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return cx.load_dataset(
            options.pop("path", tmp_path / "labels.csv"), **{"ontology": ontology, "classes": ["Shoe"], **options}
        )

    return call


def is_clean(data):
    assert data.concepts == ("Sandal", "Sneaker", "Coat")
    np.testing.assert_array_equal(data.concept_labels, EXPECTED)
    np.testing.assert_array_equal(data.class_labels[:, 0], [1, np.nan, 0])
    return data.images[:, 0, 0, 0].tolist() == [10, 2, 1]


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs in utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows encoding": CLEAN.encode("cp1252"),
    "title and empty rows": "Labels, spring 2026\n\n,,,\n" + CLEAN.replace("\n2", "\n\n2") + ",,,\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "upper case": CLEAN.upper(),
    "words": "File Name,sandal,SNEAKER,coat\n10.png,TRUE,no,0.0\n2.png,False,n/a,N\né 1.png,0,0,1.0\n",
    "pandas index": ",image,Sandal,Sneaker,Coat\n0,10.png,1,0,0\n1,2.png,0,,0\n2,é 1.png,0,0,1\n",
    "no suffixes": CLEAN.replace(".png", ""),
    "windows paths": CLEAN.replace("\n10", "\n.\\10"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_is_saved(load, way):
    assert is_clean(load(SAVED_AS[way]))


def test_a_workbook(load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Labels")
    for row in (
        ["Shoes"],
        [],
        ["image", "Sandal", "Sneaker", "Coat"],
        ["10.png", True, 0, 0.0],
        [2, "no", None, 0],
        ["é 1.png", 0, 0, 1],
    ):
        sheet.append(row)
    book.save(tmp_path / "labels.xlsx")
    assert is_clean(load(None, path=tmp_path / "labels.xlsx"))


def test_a_column_of_names_and_the_classes_above_them(load):
    data = load("file,kind\n10.png,sandal\n2.png,\né 1.png,T-shirt\n", classes=None)
    assert (data.classes, data.concepts) == (("Shoe", "Top"), ("Sandal", "TShirt"))
    np.testing.assert_array_equal(data.concept_labels, [[1, 0], [np.nan, np.nan], [0, 1]])


def test_a_broad_name_leaves_the_narrower_ones_unknown(load):
    data = load("file,kind\n10.png,Sandal\n2.png,Shoe\né 1.png,Coat\n")
    np.testing.assert_array_equal(data.labels(["Shoe", "Sandal", "Coat"]), [[1, 1, 0], [1, np.nan, 0], [0, 0, 1]])


def test_a_folder_for_each_class(tmp_path, ontology):
    for name in ("ankle boot", "Coat"):
        (tmp_path / name).mkdir()
        Image.new("RGB", (400, 200)).save(tmp_path / name / "a.jpg")
    data = cx.load_dataset(tmp_path, ontology=ontology, classes=["Top", "Shoe"])
    assert data.images.shape == (2, 96, 192, 3)
    assert (data.labels(["Coat", "AnkleBoot"]) == data.class_labels).all()


@pytest.mark.parametrize("name", ["trains", "fashion-mnist-sample"])
def test_written_data_reads_back_with_its_classes(cli, tmp_path, name):
    assert cli("data", name, "-o", tmp_path / "d", "--count", 40)[0] == 0
    data = cx.load_dataset(tmp_path / "d/labels.csv", ontology=tmp_path / "d/ontology.owl")
    original = cx.make_trains(40) if name == "trains" else cx.load_fashion_mnist()[0].at_most(40, 0)
    assert (data.classes, data.concepts) == (original.classes, original.concepts)
    assert (data.images == original.images).all() and (data.concept_labels == original.concept_labels).all()


def test_every_problem_is_reported_at_once(load, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    table = "image,Sandal,Coat,Sneeker,Dress\n10.png,1,1,0,0\ngone.png,1,0,0,0\n"
    table += "broken.png,0,1,0,2\n2.png,1,0,0,0\n2.png,0,1,0,0\n"
    with pytest.raises(cx.InputError) as refusal:
        load(table)
    for cause in (
        "Did you mean 'Sneaker'",
        "line 4, column 'Dress': '2' is not a label",
        "line 2: Sandal and Coat cannot hold",
        "DisjointClasses",
        "'gone.png' (line 3)",
        "broken.png: cannot be read",
        "different labels: 5 and 6",
        "too few examples",
    ):
        assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("image,Sandal\n", "no rows"),
        ("image,Sandal,Sandal\n2.png,1,0\n", "two columns are headed"),
        ("image,Sandal,sandal\n2.png,1,0\n", "disagree"),
        ("image,Sandal,Coat\n2.png,1\n10.png,0,1\n", "line 2 has 2 cells"),
        ("image,Sandal\n2.png,1,0\n", "under no heading"),
        ("image,Sandal\n2.png,-1\n", "not a label"),
        ("Sandal,Coat\n1,0\n", "Head exactly one column"),
        ("image,kind\n2.png,Sandal\n10.png,Sandle\n", "line 3.*Did you mean 'Sandal'"),
        (b"\xd0\xcf\x11\xe0", "xlsx"),
    ],
)
def test_a_doubtful_table_is_refused(load, content, cause):
    with pytest.raises(cx.InputError, match=cause):
        load(content)


def test_a_column_of_remarks_is_skipped_with_a_warning(load):
    header, *rows = CLEAN.splitlines()
    with pytest.warns(cx.InputWarning, match="skipped: Remarks"):
        assert is_clean(load("\n".join([f"{header},Remarks", *(f"{row},checked twice" for row in rows)])))


def test_a_repeated_row_counts_once(load):
    with pytest.warns(cx.InputWarning, match="2 and 5"):
        assert is_clean(load(CLEAN + "10.png,1,0,0\n"))


def test_columns_that_name_parts_get_an_alias_suggested(load):
    table = "image,EmptyTrain,EmptyWagon,notes\n10.png,1,1,x\n2.png,0,0,\n"
    options = {"classes": ["TypeA"], "ignore": ["Notes"]}
    with pytest.raises(cx.InputError, match='--alias "EmptyWagon=has some EmptyWagon", every row is consistent'):
        load(table, ontology=TRAINS, **options)
    data = load(table, ontology=cx.Ontology(TRAINS, aliases={"EmptyWagon": "has some EmptyWagon"}), **options)
    assert data.concepts == ("EmptyTrain", "EmptyWagon")


def test_an_image_shape_may_leave_out_its_channels(load):
    assert load(CLEAN, image_shape=[6, 9]).images.shape == (3, 6, 9, 1)
    for wrong in (6, [6], (6, 0, 3), (6.5, 9), "6x9"):
        with pytest.raises(cx.InputError, match="height, width and channels"):
            load(CLEAN, image_shape=wrong)
