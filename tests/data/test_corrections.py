"""A reviewer's corrections, read over the table that they correct."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import cadnn_xai as cx
from cadnn_xai.data.readers.corrections import checksum, short_names
from cadnn_xai.data.sources import Source

APPLES = Path(__file__).parent / "apples"


@pytest.fixture(scope="module")
def ontology():
    return cx.Ontology(APPLES / "ontology.ttl")


@pytest.fixture
def corrected(ontology, tmp_path):
    def call(*texts, table=APPLES / "clean.csv", **options):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.csv").write_text(text, encoding="utf-8")
        files = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        return cx.load_dataset(
            table, **{"ontology": ontology, "images": APPLES / "images", **options}, corrections=files
        )

    return call


@pytest.mark.parametrize(
    "text",
    [
        "image,checksum,Bruised,Scabbed\nimages/1.png,,0,\nimages/2.png,,?,\n",
        "\ufeffImage;scabbed;BRUISED\r\n;;\r\nimages\\1.png;;FALSE\r\n2.png;;unknown\r\n",
    ],
)
def test_stated_cells_change_blank_ones_stay_and_what_was_entailed_follows(corrected, text):
    data = corrected(text)
    np.testing.assert_array_equal(data.concept_labels[:3], [[0, 0], [np.nan, 0], [0, 1]])
    np.testing.assert_array_equal(data.class_labels[:3, 0], [0, np.nan, 1])


def test_files_add_up_unless_they_disagree(corrected):
    assert corrected("image,Bruised\n2.png,1", "image,Scabbed\n2.png,1").concept_labels[1].tolist() == [1, 1]
    with pytest.raises(cx.InputError, match=r"1\.csv, line 2: another row corrects 'Bruised' of 2\.png otherwise"):
        corrected("image,Bruised\n2.png,1", "image,Bruised\n2.png,0")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,Bruised\n1.png,maybe", "line 2, column 'Bruised': 'maybe' is not a correction"),
        ("image,Bruised,Brused\n1.png,1,1", "column 'Brused'"),
        ("image,Bruised\nelsewhere/1.png,0", "none of its images is in"),
        ("image,checksum,Bruised\nimages/1.png,crc-00000000,0", "none of its images is in"),
    ],
)
def test_mistakes_are_named(corrected, text, message):
    with pytest.raises(cx.InputError, match=message):
        corrected(text)


def test_a_new_value_replaces_its_rival_and_a_class_table_gives_the_new_classs_concepts(corrected, tmp_path):
    (tmp_path / "kinds.csv").write_text("kind,skin,stem\ngala,red,long\nsmith,green,short")
    for number, kind in enumerate(["gala", "gala", "smith"], 1):
        (tmp_path / "photos" / kind).mkdir(parents=True, exist_ok=True)
        shutil.copy(APPLES / f"images/{number}.png", tmp_path / "photos" / kind)
    cx.draft_ontology(tmp_path / "kinds.csv", output=tmp_path / "kinds.ttl", class_column="kind")
    options = {"ontology": tmp_path / "kinds.ttl", "images": tmp_path / "photos", "class_column": "kind"}
    data = corrected("image,smith\ngala/2.png,1", table=tmp_path / "kinds.csv", **options)
    assert data.labels(["gala", "smith", "skin: red", "skin: green"]).tolist() == [[1, 0, 1, 0], *[[0, 1, 0, 1]] * 2]


def test_a_correction_goes_to_the_split_that_has_its_image_and_not_to_its_namesake(ontology, tmp_path):
    for split, number in (("train", 1), ("test", 2)):
        (tmp_path / split / "images").mkdir(parents=True)
        shutil.copy(APPLES / f"images/{number}.png", tmp_path / split / "images/a.png")
        (tmp_path / split / "labels.csv").write_text("image,Bruised,Scabbed\nimages/a.png,0,0")
    (name,), file = short_names([tested := tmp_path / "test/images/a.png"]), tmp_path / "corrections.csv"
    file.write_text(f"image,checksum,Bruised\n{name},{checksum(tested)},1\ngone.png,,1")
    source = Source(str(tmp_path / "train"), ontology, classes=["Reject"], test=tmp_path / "test", corrections=[file])
    with pytest.warns(cx.InputWarning, match="skipped: gone.png"):
        train, _, test = source.parts()
    assert (name, train.concept_labels.tolist(), test.concept_labels.tolist()) == ("images/a.png", [[0, 0]], [[1, 0]])
