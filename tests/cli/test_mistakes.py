"""Ordinary mistakes exit with 2, and give the cause."""

import dataclasses
import shlex

import pytest
from helpers import TRAINS
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data import sources

MISTAKES = {
    "frobnicate": "No such command",
    "compare": "Missing option",
    "compare -o full": "already holds notes.txt",
    "compare -o full/notes.txt": "is a file",
    "compare -o new --data fashion": "Did you mean",
    "compare -o new --seeds 0": "--seeds",
    "compare -o new --backbone resnet": "Unknown backbone",
    "compare -o new --data fashion-mnist --images full": "has no train-images",
    "compare -o new --ontology trains.owl": "built in",
    "train -o new --architecture wide": "--architecture",
    "train -o new --hide Boot": "Boot",
    "train -o new --data labels.csv": "--ontology",
    "train -o new --data labels.csv --ontology missing.owl": "missing.owl: cannot be read",
    "train -o new --data labels.csv --ontology labels.csv": "not valid Turtle",
    "train -o new --procedure pretrain --epochs 1": "3 stages",
    "train -o new --architecture plain --faithful": "Faithful training needs concepts",
    "train -o new --image-size big": "HEIGHTxWIDTH",
    "train -o new --image-size 64": "those of fashion-mnist-sample have (28, 28, 1)",
    "train -o new --resize cubic": "Did you mean 'bicubic'",
    "map post_hoc/classifier.keras --classes Top,Bottom,Shoe,Bag --max-features 5 -o new": "Add --reduce",
    "map missing.keras --classes Top -o new": "does not exist",
    "map post_hoc/classifier.keras --classes Bag,Top,Shoe,Bottom -o new": "in the order Top,Bottom,Shoe,Bag",
    "map post_hoc/classifier.keras --classes Top,Shoe -o new": "4 outputs",
    "map post_hoc/classifier.keras --classes Top,Bottom,Shoe,Bag --layers dense_2 -o new": "Did you mean 'dense_1'",
    "map trains.owl --classes Top -o new": "not a Keras model",
    "explain absent a.png": "absent: does not exist",
    "train -o new --risk low": "such as 0.05 or 5%, or none",
    "train -o new --risk 80%": "but it is 0.8",
    "explain full a.png": "not a saved explainer",
    "explain post_hoc missing.png": "does not exist",
    "explain post_hoc full": "holds no images",
    "explain post_hoc labels.csv": "cannot be read as an image",
    "explain post_hoc a.png --target Shoo": "Did you mean 'Shoe'",
    "explain post_hoc a.png --intervene Caot": "Did you mean",
    "explain faithful a.png --intervene Coat=maybe": "NAME=true",
    "explain faithful a.png --html labels.csv": "--force",
    "evaluate post_hoc --data trains": "those of trains have (48, 192, 3)",
    "evaluate post_hoc --data labels.csv": "names no class",
    "export post_hoc -o full": "already holds",
    "export post_hoc -o post_hoc --force": "whose files an export would replace",
    "justify trains.owl --target TypeA": "--observe",
    "justify trains.owl --observe WarTrain": "--target",
    "justify trains.owl --target TypeA --observe WarTrain=2": "NAME=true",
    "justify trains.owl --target TypeA --observe WarTrain --threshold 1": "between 0 and 1",
    "justify trains.owl --target TypeA --observe WarTrain --alias X": "NAME=EXPRESSION",
    "justify trains.owl --target TypeA --observe X --alias X=Nonsense": "The alias 'X'",
    "justify trains.owl --target TypeA --table labels.csv --ignore Notes": "no column notes",
    "justify full --target TypeA --observe WarTrain": "cannot be read",
    "inspect missing": "cannot be read",
    "inspect trains.owl --classes TypeA": "both",
    "data trains -o new --count 0": "--count",
    "data trains -o new --count 999999999": "limit",
    "data fashion-mnist-sample -o new --count 20000": "only 10,000",
    "sweep labels.csv -o new": "not TOML or JSON",
    "sweep sweep.toml -o new": "Did you mean 'seeds'",
}


@pytest.mark.parametrize("command", MISTAKES)
def test_mistake(command, cli, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "full").mkdir()
    (tmp_path / "full/notes.txt").write_text("mine")
    (tmp_path / "labels.csv").write_text("image,WarTrain\na.png,1\n")
    (tmp_path / "sweep.toml").write_text("seed = [0]")
    Image.new("L", (28, 28)).save("a.png")
    for name, target in (("trains.owl", TRAINS), ("post_hoc", saved / "post_hoc"), ("faithful", saved / "faithful")):
        (tmp_path / name).symlink_to(target)
    code, printed, error = cli(*shlex.split(command))
    assert (code, printed) == (2, "") and MISTAKES[command] in error
    assert not (tmp_path / "new").exists() and (tmp_path / "full/notes.txt").read_text() == "mine"


def test_explainers_that_resize_differently_are_not_audited_on_the_same_pixels(cli, saved, tmp_path):
    cropping = cx.Explainer.load(saved / "post_hoc")
    cropping = dataclasses.replace(cropping, provenance=dataclasses.replace(cropping.provenance, resize="crop"))
    cropping.save(tmp_path / "cropping")
    code, _, error = cli("evaluate", saved / "faithful", tmp_path / "cropping", "--data", tmp_path)
    assert code == 2 and "resize images in different ways" in error


@pytest.mark.parametrize("name", ["fashion-mnist-sample", "trains"])
def test_the_shapes_that_refuse_an_explainer_early_are_those_of_the_data(name, monkeypatch):
    monkeypatch.setattr(sources, "TRAINS_COUNTS", (1, 1))
    assert sources.Source(name).parts().train.images.shape[1:] == sources.BUILT_IN[name]
