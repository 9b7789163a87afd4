"""Three published data sets, loaded straight after unzipping."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import cadnn_xai as cx

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]


@pytest.fixture
def unzipped(shared, tmp_path):
    def call(name):
        shutil.unpack_archive(shared / "data" / name / "images.zip", tmp_path / name)
        for file in (shared / "data" / name).iterdir():
            shutil.copyfile(file, tmp_path / name / file.name)
        return tmp_path / name

    return call


def test_ultrasound_scans_with_a_workbook_and_masks(unzipped, cli, tmp_path):
    folder, ontology = unzipped("ultrasound"), tmp_path / "scans.ttl"
    assert cli("ontology", folder, "--class-column", "Classification", "-o", ontology)[0] == 0
    described = json.loads(
        cli("inspect", folder, "--class-column", "Classification", "--ontology", ontology, "--json")[1]
    )
    assert {name: described["counts"][name]["true"] for name in described["classes"]} == {
        "benign": 154,
        "malignant": 98,
        "normal": 4,
    }
    assert described["marks"] == {"masks": len(list(folder.glob("case*_*.png")))}
    assert not any(name.startswith(("Diagnosis", "Age")) or "&" in name for name in described["concepts"])
    data = cx.load_dataset(folder, ontology=ontology, classes=["benign", "malignant"], image_shape=(256, 231))
    assert len(data) == 252
    assert (data.mask(0, "Mask_tumor_filename") == (np.asarray(Image.open(folder / "case001_tumor.png")) > 0)).all()


@pytest.mark.parametrize("labels", [".", "birds.csv", "species.csv"])
def test_birds_in_their_official_split(unzipped, cli, tmp_path, labels):
    folder, ontology = unzipped("birds"), tmp_path / "birds.ttl"
    assert cli("ontology", folder / "species.csv", "--class-column", "species", "-o", ontology)[0] == 0
    options = ("--class-column", "species", "--images", folder, "--ontology", ontology, "--image-size", 16, "--json")
    described = json.loads(cli("inspect", folder / labels, *options)[1])
    sizes = [len(list(folder.glob(f"{split}/*/*.jpg"))) for split in ("train", "test")]
    assert [described["images"], described["test"]["images"]] == sizes
    assert (len(described["classes"]), len(described["concepts"])) == (50, 106)
    assert described["marks"] == ({"boxes": sizes[0]} if labels == "birds.csv" else {})


def test_potato_leaves_with_no_ontology(unzipped, cli):
    folder = unzipped("potato-leaves")
    counts = json.loads(cli("inspect", folder, "--image-size", 16, "--json")[1])["counts"]
    assert {name: count["true"] for name, count in counts.items()} == {
        inside.name: len(list(inside.iterdir())) for inside in folder.glob("*/")
    }
