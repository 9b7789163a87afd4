"""`discover` on classifiers whose patterns are known, and on ones that are built to fool it."""

import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT
from spots import CLASSES, Spotter, as_dataset, as_folders, spots

import cadnn_xai as cx

IMAGES, KINDS, HAS, CORNERS = spots(240)
SIGNED = np.random.default_rng(0).normal(size=(3, 12)).astype(np.float32)


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def colour_at(patch):
    left, top, right, bottom = patch["box"]
    colours = IMAGES[patch["row"], top:bottom, left:right].mean(axis=(0, 1))
    return int(colours.argmax()) if np.ptp(colours) > 40 else None


def by_colour(result):
    """The patterns whose patches all show one colour."""
    shown = [(set(map(colour_at, pattern["patches"])), pattern) for pattern in result["patterns"]]
    return {colours.pop(): pattern for colours, pattern in reversed(shown) if len(colours) == 1}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spots")
    as_folders(folder / "photos/train", IMAGES, KINDS)
    as_folders(folder / "photos/test", *spots(60, 1)[:2])
    return folder, cx.discover(Spotter(), folder / "photos", output=folder / "out")


def test_it_finds_each_colour_with_the_classes_that_it_serves():
    result = cx.discover(Spotter(), as_dataset(IMAGES, KINDS))
    red, green, blue = (by_colour(result)[colour] for colour in range(3))
    assert (len(result["patterns"]), result["layer"], result["kept"]["value"]) == (3, "map", 1)
    assert result["held_out"] == 80 and all(pattern["recurs"] for pattern in result["patterns"])
    served = [[service["class"] for service in pattern["serves"]] for pattern in (red, green, blue)]
    assert served[1:] == [["lime"], ["plum"]] and "cherry" in served[0] and "lime" not in served[0]
    assert [pattern["restates"] for pattern in (red, green, blue)] == [None, "lime", None]


@pytest.mark.parametrize(
    ("model", "layer", "exact"),
    [
        (Spotter(mixture=SIGNED, offset=-0.3), "map", True),
        (Spotter(cuts=["mean"]), "mean", True),
        (Spotter(cuts=["mean"], mixture=SIGNED, offset=-0.3), "mean", True),
        (Spotter(cuts=[]), "map", False),
    ],
    ids=["below zero", "a bypassed map", "as a transformer", "no way on"],
)
def test_other_kinds_of_network_keep_their_predictions_and_show_the_place(model, layer, exact):
    result = cx.discover(model, as_dataset(IMAGES, KINDS))
    assert (result["layer"], result["exact"]) == (layer, exact) and result["kept"]["value"] > 0.98
    assert by_colour(result)[1]["serves"][0]["class"] == "lime"


def test_a_network_with_no_map_is_located_in_the_pixels():
    images = IMAGES.copy()
    images[KINDS == 1] = images[KINDS == 1].min(axis=-1, keepdims=True)
    images[KINDS == 1, 16:, :8, 1] = 220
    result = cx.discover(Spotter(layers=["mean"]), as_dataset(images, KINDS))
    (green,) = (pattern for pattern in result["patterns"] if pattern["restates"] == "lime")
    assert all(patch["box"][0] <= 4 and patch["box"][1] >= 12 for patch in green["patches"])


class Scattered(cx.Classifier):
    """Its classes rest on 100 independent directions, so no few patterns can keep them, and none can recur."""

    image_shape, layers = (24, 24, 3), {"hidden": (100,)}
    rng = np.random.default_rng(0)
    first, last = rng.normal(size=(1728, 100)), rng.normal(size=(100, 3))

    def run(self, images, layers=()):
        hidden = (images.reshape(len(images), -1) - 127.5) @ self.first / 3_000
        return self.finish("hidden", hidden), {"hidden": hidden}

    def finish(self, layer, activations):
        return activations @ self.last


def test_patterns_in_noise_do_not_recur_and_are_not_credited_with_the_predictions():
    images = np.random.default_rng(1).integers(256, size=(150, 24, 24, 3), dtype=np.uint8)
    data = as_dataset(images, Scattered().scores(images).argmax(axis=1))
    result = cx.discover(Scattered(), data, patterns=32)
    assert result["kept"]["value"] < 0.8 and not any(pattern["recurs"] for pattern in result["patterns"])


def test_the_tables_score_every_image_and_offer_only_training_images(found):
    folder, result = found
    scores, offered = table(folder / "out/concepts.csv"), [row["image"] for row in table(folder / "out/to-label.csv")]
    assert list(scores[0]) == ["image", "pattern_1_score", "pattern_2_score", "pattern_3_score"] and len(scores) == 300
    assert all((folder / "photos" / row["image"]).is_file() for row in scores)
    (green,) = (pattern["number"] for pattern in result["patterns"] if pattern["restates"] == "lime")
    assert all((float(row[f"pattern_{green}_score"]) > 0.5) == ("lime" in row["image"]) for row in scores)
    assert offered == result["to_label"] and len(set(offered)) == 100
    assert all(name.startswith("train/") for name in offered)
    first = [int(name.rpartition("/")[2].removesuffix(".png")) for name in offered[:20]]
    assert np.bincount(KINDS[first]).min() >= 3 and len(np.unique(HAS[first], axis=0)) == 4
    assert json.loads((folder / "out/results.json").read_text()) == result


@pytest.mark.parametrize("reader", [cx.draft_ontology, cx.load_dataset])
def test_scores_are_refused_as_labels(found, reader):
    folder = found[0]
    options = (
        {"class_column": "image"} if reader is cx.draft_ontology else {"ontology": as_dataset(IMAGES, KINDS).ontology}
    )
    with pytest.raises(cx.InputError, match="scores for a pattern, which are no labels"):
        reader(folder / "out/concepts.csv", **options)


def test_a_rejected_pattern_is_repaired():
    """The model knows a lime by its green spot. Here a blue spot with no red one would do as well."""
    images, is_lime = IMAGES.copy(), KINDS == 1
    for row in np.flatnonzero(is_lime & ~HAS[:, 2]):
        top, left = CORNERS[row, 2]
        images[row, top : top + 8, left : left + 8, 2] += 150
    data = as_dataset(images, KINDS)
    (green,) = (pattern for pattern in cx.discover(Spotter(), data)["patterns"] if pattern["restates"] == "lime")
    repaired, _ = cx.repair_classifier(Spotter(), data, [green])
    unmarked = images.astype(np.float32)
    unmarked[..., 1] = images.min(axis=-1)
    before, after = (
        (model.scores(unmarked).argmax(axis=1) == KINDS)[is_lime].mean() for model in (Spotter(), repaired)
    )
    assert before < 0.05 and after > 0.9


@pytest.mark.parametrize(
    ("options", "count", "message"), [({"patterns": 65}, 60, "from 1 to 64"), ({}, 29, "at least 30 images")]
)
def test_what_cannot_work_is_refused(options, count, message):
    with pytest.raises(cx.InputError, match=message):
        cx.discover(Spotter(), as_dataset(IMAGES[:count], KINDS[:count]), **options)


@pytest.mark.slow
def test_it_needs_no_tensorflow(found):
    code = f"""import sys, cadnn_xai as cx; from spots import Spotter
cx.discover(Spotter(), {str(found[0] / "photos")!r}, output={str(found[0] / "plain")!r}, classes={CLASSES})
assert "tensorflow" not in sys.modules"""
    subprocess.run([sys.executable, "-c", f"import sys; sys.path[:0] = [{str(ROOT / 'tests')!r}]\n{code}"], check=True)
