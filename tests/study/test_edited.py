"""Every method learns from the same edited pictures, and is tested on others."""

import json

import numpy as np
import pytest
from helpers import LAMPS, lamps, ontology_of
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.study import trials
from cadnn_xai.study.edited import EditedPictures
from cadnn_xai.study.grid import METHODS, Trial, read_grid

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
DARKEN = "def darken(images):\n    images[:, 1:, :4] = images[:, 1:, :4] % 60\n    return images\n"


@pytest.fixture
def ontology(tmp_path):
    return ontology_of(tmp_path, LAMPS)


def write_pairs(folder, **sets):
    """Each image with its left lamp lit, and the same with that lamp out. Files are named after their set."""
    rows = ["before,after,change"]
    for name, data in sets.items():
        for number, image in enumerate(data.images[data.concept_labels[:, 0] == 1]):
            dark = image.copy()
            dark[1:, :4] %= 60
            Image.fromarray(image).save(folder / f"{name}-{number}.png")
            Image.fromarray(dark).save(folder / f"{name}-{number}-dark.png")
            rows.append(f"{name}-{number}.png,{name}-{number}-dark.png,Left=false")
    (folder / "pairs.csv").write_text("\n".join(rows))
    return folder / "pairs.csv"


def origins(side):
    return [file.name.split("-")[0] for file in side["pairs"].files]


def lit(data):
    return int(data.concept_labels[:, 0].sum())


def test_a_pair_goes_where_its_picture_is_and_a_fifth_of_the_others_are_tested(ontology, tmp_path):
    train, held, test, other = (lamps(ontology, 30, seed) for seed in range(4))
    pairs = write_pairs(tmp_path, train=train, held=held, test=test, other=other)
    edited, fifth = EditedPictures(None, pairs, [train, held], test), round(lit(other) / 5)
    assert origins(edited.to_test) == ["test"] * lit(test) + ["other"] * fifth
    assert origins(edited.to_learn) == ["train"] * lit(train) + ["held"] * lit(held) + ["other"] * (lit(other) - fifth)
    assert (edited.to_test["pairs"].before[: lit(test)] == test.images[test.concept_labels[:, 0] == 1]).all()


def test_pairs_that_leave_none_to_test_on_are_warned_of(ontology, tmp_path):
    train, test = lamps(ontology, 10), lamps(ontology, 10, seed=1)
    with pytest.warns(cx.InputWarning, match="no pair is left to test"):
        assert EditedPictures(None, write_pairs(tmp_path, train=train), [train], test).to_test["pairs"] is None


def test_a_function_is_known_by_what_it_does(ontology):
    train, test = lamps(ontology, 10), lamps(ontology, 10, seed=1)
    edits = [cx.Edit(lambda x: x / 2), cx.Edit(lambda x: x * 0.5), cx.Edit(lambda x: x / 3)]
    edits.append(cx.Edit(lambda x: x / 2, {"Left": None}))
    first, *others = (EditedPictures(edit, None, [train], test).record for edit in edits)
    assert [other == first for other in others] == [True, False, False]


def test_a_bad_edit_is_refused_before_anything_is_written(ontology, tmp_path):
    with pytest.raises(cx.InputError, match="Lfet"):
        cx.compare(lamps(ontology), lamps(ontology, seed=1), tmp_path / "out", edit="flip: Lfet=false")
    assert not (tmp_path / "out").exists()


def test_the_files_of_a_config_are_beside_it(tmp_path):
    (tmp_path / "mine.py").write_text(DARKEN)
    config = {"data": "a.csv", "edit": "mine.py:darken: Left=false", "pairs": "p.csv", "corrections": ["c.csv"]}
    (tmp_path / "grid.json").write_text(json.dumps(config | {"skip_missing_imports": True}))
    grid = read_grid(tmp_path / "grid.json")
    assert [(edit.name, edit.effects) for edit in grid.edits] == [("darken", {"Left": False})]
    assert (grid.pairs, *grid.source.corrections) == (tmp_path / "p.csv", tmp_path / "c.csv")
    assert grid.source.skip_missing_imports


@pytest.mark.slow
def test_the_plain_classifier_trains_on_the_images_that_a_cadnn_does(ontology):
    train, test = lamps(ontology), lamps(ontology, 100, seed=1)
    bench = trials.Bench(train, None, test, {"backbone": "mlp", "epochs": 1}, "flip: Left=unknown, Right=unknown")
    classifier = bench._classifier(Trial.of("post-hoc", 60, 0), None)[0]
    cadnn = bench.fit(Trial.of("cadnn", 60, 0))[0]
    assert np.array_equal(classifier.provenance.digests, cadnn.provenance.digests)
    assert classifier.provenance.was_fitted_on(train.images[:, :, ::-1]).all()


@pytest.mark.slow
@pytest.mark.parametrize("given", [("--edit", "mine.py:darken: Left=false"), ("--pairs", "pairs.csv")], ids=str)
def test_compare_tests_every_method_on_the_same_pairs(given, ontology, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(lamps(ontology, 400), tmp_path)
    write_pairs(tmp_path, other=lamps(ontology, 400, seed=1))
    (tmp_path / "mine.py").write_text(DARKEN)
    command = ("compare", "--data", "labels.csv", "--classes", "Alarm", "--backbone", "mlp", "--epochs", 20)
    code, printed, error = cli(*command, *given, "-o", "out", "--json")
    assert code == 0, error
    aligned = {
        method: audit["concepts"]["Left"]["aligned"] for method, (audit,) in json.loads(printed)["methods"].items()
    }
    assert [result["verdict"] for result in aligned.values()] == ["yes"] * len(METHODS)
    # Where every pair flips, the interval depends on their number alone.
    assert len({tuple(result["flips"].values()) for result in aligned.values()}) == 1
    assert "finished earlier" in cli(*command, *given, "-o", "out")[2]
    assert f"made with another {given[0][2:]};" in cli(*command, "-o", "out")[2]
