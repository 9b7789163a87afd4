"""Label tables in the layouts that data sets are published in. Unless a test says otherwise, each equals clean.csv."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.io.files import decode

APPLES = Path(__file__).parent / "apples"
CLEAN = [[1, 0], [0, 0], [0, 1], [1, 1], [0, 0], [1, 0]]


@pytest.fixture(scope="module")
def ontology():
    return cx.Ontology(APPLES / "ontology.ttl")


@pytest.fixture
def load(ontology, tmp_path):
    def call(name, text=None, **options):
        path = APPLES / name if text is None else tmp_path / name
        if text is not None:
            path.write_text(text, encoding="utf-8")
        return cx.load_dataset(path, **{"ontology": ontology, "images": APPLES / "images", **options})

    return call


def sample(name):
    return (APPLES / name).read_text()


def is_clean(data):
    assert (data.classes, data.concepts) == (("Reject",), ("Bruised", "Scabbed"))
    assert [Path(file).name for file in data.files] == [f"{number}.png" for number in range(1, 7)]
    return data.concept_labels.tolist() == CLEAN


@pytest.mark.parametrize("name", ["clean.csv", "plus_minus.txt", "long.csv", "coco.json"])
def test_layouts_that_need_no_option(load, name):
    assert is_clean(load(name))


@pytest.mark.parametrize("heading", ["Image Index,Finding Labels", "Bild,Befund", "A title, with a comma\nBild,Befund"])
def test_an_unknown_heading_is_not_taken_for_a_title(load, heading):
    text = sample("odd_heading.csv").replace("Image Index,Finding Labels", heading)
    data = load("t.csv", text, classes=["Reject"])
    assert len(data) == 6 and data.concept_labels.sum(axis=0).tolist() == [3, 3]


def test_a_table_with_no_header_is_refused(load):
    with pytest.raises(cx.InputError, match="line 1 is data"):
        load("t.csv", sample("odd_heading.csv").split("\n", 1)[1], classes=["Reject"])


def test_a_name_that_means_none_must_be_declared(load):
    with pytest.raises(cx.InputError, match=r'line 3.*--means-none "No Finding"'):
        load("findings.csv")
    assert is_clean(load("findings.csv", means_none=["no finding"]))
    assert is_clean(load("t.csv", sample("findings.csv").replace("No Finding", "none"), means_none=["none"]))


@pytest.mark.parametrize(("meaning", "value"), [("unknown", np.nan), ("true", 1), ("false", 0)])
def test_minus_one_beside_zero_needs_its_meaning(load, meaning, value):
    with pytest.raises(cx.InputError, match=r"line 7, column 'Bruised'.*--minus-one"):
        load("uncertain.csv")
    np.testing.assert_array_equal(load("uncertain.csv", minus_one=meaning).concept_labels, [*CLEAN[:5], [value, 0]])


@pytest.mark.parametrize("rows", ["1.png,-1,0\n2.png,1,1", "1.png,-1,\n2.png,1,1"])
def test_a_zero_or_a_blank_in_another_column_makes_minus_one_ambiguous(load, rows):
    with pytest.raises(cx.InputError, match="--minus-one"):
        load("t.csv", f"image,Bruised,Scabbed\n{rows}")


def test_a_long_table_with_other_columns_and_a_missing_pair(load):
    header, *rows = sample("long.csv").splitlines()
    rows = [f"{row},tree {row[0]},{seconds}.5" for seconds, row in enumerate(rows[:-1])]
    with pytest.warns(cx.InputWarning, match="vary within an image.*seconds"):
        data = load("t.csv", "\n".join([f"{header},tree,seconds", *rows]), group="tree")
    np.testing.assert_array_equal(data.concept_labels, [*CLEAN[:5], [1, np.nan]])
    assert data.group.tolist() == [f"tree {number}" for number in range(1, 7)]


def test_a_long_table_is_told_by_its_cells_too(load):
    assert is_clean(load("t.csv", sample("long.csv").replace("attribute,present", "Merkmal,vorhanden")))


@pytest.mark.parametrize(
    ("row", "cause"), [("1.png,Bruised,0", "line 14 gives 'Bruised' of 1.png"), ("7.png,Bruised,2", "line 14, column")]
)
def test_a_fault_in_a_long_table_is_placed_on_its_own_line(load, row, cause):
    with pytest.raises(cx.InputError, match=cause):
        load("t.csv", f"{sample('long.csv')}7.png,Scabbed,0\n".replace("7.png,Scabbed,0", f"{row}\n7.png,Scabbed,0"))


@pytest.mark.parametrize("resize", ["bilinear", "crop", "keras", "load_img"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("scale", [1, 3], ids=["drawn on the file", "drawn on a larger copy"])
def test_coco_boxes_and_outlines_follow_the_pixels(ontology, tmp_path, resize, orientation, scale):
    from PIL import ImageOps

    stored, exif = np.zeros((40, 80), np.uint8), Image.Exif()
    stored[8:16, 24:36], exif[0x0112] = 255, orientation
    Image.fromarray(stored).save(tmp_path / "1.png", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / "1.png"))
    left, top, right, bottom = (scale * side for side in upright.getbbox())
    content = json.loads(sample("coco.json"))
    content["images"], content["annotations"] = content["images"][:1], content["annotations"][:1]
    content["annotations"][0]["bbox"] = [left, top, right - left, bottom - top]
    content["annotations"][0]["segmentation"] = [[left, top, right, top, right, bottom, left, bottom]]
    content["images"][0] |= {"width": scale * upright.width, "height": scale * upright.height}
    (tmp_path / "c.json").write_text(json.dumps(content))
    data = cx.load_dataset(
        tmp_path / "c.json", ontology=ontology, classes=["Reject"], image_shape=(20, 20), resize=resize
    )
    assert data.boxes(0, "bruised") == data.boxes(0) == [Image.fromarray(data.images[0, ..., 0] > 127).getbbox()]
    assert (data.mask(0, "Bruised") == (data.images[0, ..., 0] > 127)).all()
    assert (data.boxes(0, "Scabbed"), data.mask(0, "Scabbed")) == ([], None)


def test_boxes_and_files_stay_with_their_images(load):
    part = load("coco.json").subset([3, 1])
    assert (len(part.boxes(0)), part.boxes(1), Path(part.files[0]).name) == (2, [], "4.png")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"image_id": 3', '"image_id": 30', "annotation 2 has the image_id 30"),
        ('"2.png"', '"1.png"', "several images have the file_name 1.png"),
        ("[2, 2, 6, 6]", "[2, 2]", "annotation 1 has the bbox"),
        ('"categories"', '"tags"', "no list of 'categories'"),
        ("Scabbed", "Scabed", "Did you mean 'Scabbed'"),
    ],
)
def test_a_faulty_coco_file_is_refused(load, old, new, cause):
    with pytest.raises(cx.InputError, match=cause):
        load("c.json", sample("coco.json").replace(old, new))


def test_numbers_as_numpy_and_pandas_write_them(load):
    assert is_clean(load("c.json", re.sub(r'(id": \d)', r"\1.0", sample("coco.json"))))
    assert is_clean(load("t.csv", sample("uncertain.csv").replace("-1.0", "-1.000e+00"), minus_one="true"))


def test_a_bad_cell_is_not_also_blamed_on_the_ontology(load):
    with pytest.raises(cx.InputError) as error:
        load("t.csv", sample("clean.csv").replace("1.png,1", "1.png,#DIV/0!"))
    assert "is not a label" in str(error.value) and "builds no class" not in str(error.value)


def test_inspect_tells_coco_from_an_ontology(cli):
    options = ("--ontology", APPLES / "ontology.ttl", "--json")
    assert json.loads(cli("inspect", APPLES / "coco.json", "--images", APPLES / "images", *options)[1])["images"] == 6
    assert f"The images are in {APPLES / 'images'}" in cli("inspect", APPLES / "coco.json", *options)[2]


def with_formula_results(folder, results, calculation):
    """A workbook whose last column is formulas, with these values stored for them."""
    book = openpyxl.Workbook()
    for row in [
        ["image", "Bruised", "Scabbed"],
        *([f"{n}.png", labels[0], "=X1"] for n, labels in enumerate(CLEAN, 1)),
    ]:
        book.active.append(row)
    book.calculation.fullCalcOnLoad = calculation
    book.save(folder / "plain.xlsx")
    results = iter(results)
    with zipfile.ZipFile(folder / "plain.xlsx") as plain, zipfile.ZipFile(folder / "t.xlsx", "w") as filled:
        for name in plain.namelist():
            text = re.sub(r"><f>X1</f><v ?(/>|></v>)", lambda _: next(results), plain.read(name).decode())
            filled.writestr(name, text)
    return folder / "t.xlsx"


def test_formulas_count_only_once_they_are_calculated(load, tmp_path):
    stored = [f"><f>X1</f><v>{labels[1]}</v>" for labels in CLEAN]
    assert is_clean(load(with_formula_results(tmp_path, stored, False)))
    blank = load(with_formula_results(tmp_path, [*stored[:5], ' t="str"><f>X1</f><v></v>'], False))
    assert np.isnan(blank.concept_labels[5, 1])
    for path in ("formulas.xlsx", with_formula_results(tmp_path, [stored[0]] * 6, True)):
        with pytest.raises(cx.InputError, match=r"C2 .*Open the workbook .* and save it"):
            load(path)


@pytest.mark.parametrize("text", ["É", "a,ñ\n", "image,大\n1.png,0", "x\n°§", "Größe;ß\n1;0", "é,Ж€\n"])
def test_short_utf8_is_not_read_as_windows_1252(text):
    assert decode(text.encode(), "t.csv") == text


def test_of_two_columns_of_files_the_one_that_leads_to_them_is_used(load, tmp_path):
    header, *rows = sample("clean.csv").splitlines()
    text = "\n".join([f"{header},path", *(f"{row},images/{row[:5]}" for row in rows)])
    assert is_clean(load("t.csv", text, images=APPLES)) and is_clean(load("t.csv", text))
    shutil.copytree(APPLES / "images", tmp_path / "images")
    shutil.copytree(APPLES / "images", tmp_path, dirs_exist_ok=True)
    with pytest.raises(cx.InputError, match=r"any of image, path.*--ignore"):
        load("t.csv", text, images=tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [("n.txt", "\ufeffScabbed\r\n\r\n Bruised \r\n"), ("n.csv", "id,name,note\n0,Scabbed,a\n1,Bruised,b\n")],
)
def test_names_come_from_a_file(cli, tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    options = ("--ontology", APPLES / "ontology.ttl", "--images", APPLES / "images", "--json")
    printed = cli("inspect", APPLES / "clean.csv", "--concepts", f"@{tmp_path / name}", *options)[1]
    assert json.loads(printed)["concepts"] == ["Scabbed", "Bruised"]
    code, _, error = cli("inspect", APPLES / "clean.csv", "--classes", f"@{tmp_path / 'gone.txt'}", *options)
    assert code == 2 and "gone.txt: cannot be read" in error
