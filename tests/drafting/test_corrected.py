"""Rules from a table and a report's corrections are those of the table with the same changes typed in."""

import pytest
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.readers.corrections import checksum

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
TRUE = [["gala", "red", "yes"], ["smith", "green", "no"], ["fuji", "red", "no"]] * 6


def table(path, rows):
    lines = [f"{number}.png,{','.join(row)}" for number, row in enumerate(rows)]
    path.write_text("\n".join(["image,kind,skin,striped", *lines]))
    return path


@pytest.fixture
def first(tmp_path):
    """A class, a value and a yes are wrong, and the last three images have no concept labels."""
    (tmp_path / "photos").mkdir()
    for number in range(len(TRUE)):
        Image.new("L", (4, 4), number).save(tmp_path / f"photos/{number}.png")
    wrong = [["smith", "red", "yes"], ["smith", "red", "no"], ["fuji", "red", "yes"]]
    (tmp_path / "labels").mkdir()
    return table(tmp_path / "labels/first.csv", [*wrong, *TRUE[3:-3], *([row[0], "", ""] for row in TRUE[-3:])])


def test_corrections_change_labels_and_fill_blanks(cli, first, tmp_path):
    (corrections := tmp_path / "corrections.csv").write_text(
        "image,checksum,gala,skin: red,skin: green,striped\n"
        f"renamed/0.png,{checksum(tmp_path / 'photos/0.png')},1,,,\n1.png,,,,1,\n2.png,,,,,0\n"
        "15.png,,,1,0,1\n16.png,,,,1,0\n17.png,,,1,,0"
    )
    options = ("--class-column", "kind", "--corrections", corrections, "--images", tmp_path / "photos")
    assert cli("ontology", first, *options, "-o", tmp_path / "rules.ttl")[0] == 0
    typed = cx.draft_ontology(table(tmp_path / "first.csv", TRUE), class_column="kind")["turtle"]
    assert (tmp_path / "rules.ttl").read_text() == typed != cx.draft_ontology(first, class_column="kind")["turtle"]


@pytest.mark.parametrize(
    ("text", "folder", "message"),
    [
        ("image,striped\n1.png,1", "labels", "18 images are not in .* --images"),
        ("image,stripd\n1.png,1", "photos", "column 'stripd'.*first.csv"),
        ("image,striped\nother.png,1", "photos", "none of its images is in the training rows"),
    ],
)
def test_mistakes_are_named(first, tmp_path, text, folder, message):
    (corrections := tmp_path / "corrections.csv").write_text(text)
    with pytest.raises(cx.InputError, match=message):
        cx.draft_ontology(first, class_column="kind", corrections=[corrections], images=tmp_path / folder)


def test_an_ignored_column_is_ignored_in_the_corrections_too(first, tmp_path):
    (corrections := tmp_path / "corrections.csv").write_text("image,skin: red,striped\n2.png,1,0")
    options = {"corrections": [corrections], "images": tmp_path / "photos", "ignore": ["Skin"]}
    assert "skin" not in cx.draft_ontology(first, class_column="kind", **options)["turtle"]


def test_the_draft_never_replaces_the_corrections(first, tmp_path):
    (corrections := tmp_path / "corrections.csv").write_text(text := "image,striped\n2.png,0")
    options = {"corrections": [corrections], "images": tmp_path / "photos", "output": corrections, "force": True}
    with pytest.raises(cx.InputError, match=r"corrections\.csv"):
        cx.draft_ontology(first, class_column="kind", **options)
    assert corrections.read_text() == text
