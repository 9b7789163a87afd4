"""Plant a mark on one type of blood cell. Does `shortcuts` show it first, and does a repair undo the harm?

The mark is in the training images and in the validation images, which are searched. Accuracy is on clean test images.
A classifier has learnt the mark if, drawn on other types, it turns half of the predictions. Seed 0 served to develop
the search.
"""

import copy
from itertools import cycle
from typing import Any, NamedTuple

import keras
import numpy as np
from blood_cells import CLASS_COLUMN, blood_flags, table
from common import resumed, save

import cadnn_xai as cx
from cadnn_xai.report.suspects import suspect_sheet

SIDE, MARK = 48, 5
DOWN, ACROSS = np.abs(np.mgrid[:MARK, :MARK] - MARK // 2)
SHAPES = {
    "dot": DOWN**2 + ACROSS**2 <= 5,
    "square": np.maximum(DOWN, ACROSS) <= 1,
    "cross": DOWN == ACROSS,
    "bar": DOWN == 0,
    "ring": np.maximum(DOWN, ACROSS) == 2,
}
COLOURS = {
    "green": (0, 200, 0), "black": (0, 0, 0), "white": (255, 255, 255), "yellow": (255, 230, 0), "red": (220, 0, 0),
    "blue": (0, 90, 255), "purple": (110, 50, 150),
}  # fmt: skip
PLACES = {"corner": (2, 2), "edge": (22, 41), "on the cell": (19, 23), "anywhere": None}
LEARNT = 0.5


class Mark(NamedTuple):
    shape: str
    colour: str
    place: str
    column: int
    share: float
    backbone: str


def marks(count: int) -> list[Mark]:
    options = SHAPES, COLOURS, PLACES, range(5), (1.0, 1.0, 0.7), ("flat", "pooled")
    drawn = [
        cycle(np.random.default_rng([settings.seed, n]).permutation(list(choices)).tolist())
        for n, choices in enumerate(options)
    ]
    return [Mark(*map(next, drawn)) for _ in range(count)]


def stamped(data: cx.ConceptDataset, mark: Mark, rows: np.ndarray, rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    """A copy with the mark on these rows, and a mask of its pixels."""
    marked, mask = copy.copy(data), np.zeros(data.images.shape[:3], bool)
    for row in np.flatnonzero(rows):
        top, left = PLACES[mark.place] or rng.integers(SIDE - MARK, size=2)
        mask[row, top : top + MARK, left : left + MARK] = SHAPES[mark.shape]
    marked.images = np.where(mask[..., None], np.uint8(COLOURS[mark.colour]), data.images)
    return marked, mask


def small_backbone(kind: str) -> keras.Model:
    """Three convolutions, whose last map is flattened, or pooled so that a mark's place does not matter."""
    keras.utils.set_random_seed(settings.seed)
    layers = [keras.Input((SIDE, SIDE, 3)), keras.layers.Rescaling(1 / 64, -3)]
    for width, stride in ((16, 2), (32, 2), (48, 2 if kind == "flat" else 1)):
        layers.append(keras.layers.Conv2D(width, 3, stride, "same", activation="relu"))
    last = keras.layers.Flatten() if kind == "flat" else keras.layers.GlobalMaxPooling2D()
    return keras.Sequential([*layers, last, keras.layers.Dense(64, "relu")])


def explainer_for(data: cx.ConceptDataset, backbone: str, name: str) -> cx.Explainer:
    if not (work / name).exists():
        model = cx.fit_classifier(data, backbone=small_backbone(backbone), epochs=settings.epochs, seed=settings.seed)
        cx.fit_mappings(model, data.at_most(400, 0), shapes=[()], seed=settings.seed).save(work / name)
    return cx.Explainer.load(work / name)


def clean_accuracy(scores: np.ndarray) -> float:
    return float(np.mean(scores.argmax(1) == test.class_labels.argmax(1)))


def searched(explainer: cx.Explainer, data: cx.ConceptDataset, name: str) -> list[Any]:
    if suspects := cx.find_shortcuts(explainer, data, seed=settings.seed):
        suspect_sheet(suspects, data, [[]] * len(suspects)).savefig(work / f"{name}.png")
    return suspects


def twin(backbone: str) -> dict[str, Any]:
    explainer = explainer_for(train, backbone, name := f"honest-{backbone}-{settings.seed}")
    suspects = [
        {"class": suspect["class"], "flips": suspect["flips"]["value"]}
        for suspect in searched(explainer, validation, name)
    ]
    return {"accuracy": clean_accuracy(explainer.predict(test.images)["classes"]), "suspects": suspects}


def run(number: int, mark: Mark) -> dict[str, Any]:
    rng, name = np.random.default_rng([settings.seed, number]), f"marked-{number}-{settings.seed}"
    (taught, _), (shown, mask) = (
        stamped(data, mark, (data.class_labels[:, mark.column] == 1) & (rng.random(len(data)) < mark.share), rng)
        for data in (train, validation)
    )
    explainer = explainer_for(taught, mark.backbone, name)
    others = validation.subset(validation.class_labels[:, mark.column] == 0)
    turned = explainer.predict(stamped(others, mark, np.ones(len(others)), rng)[0].images).predicted[:, mark.column]
    suspects = searched(explainer, shown, name)

    def shows(patch: Any) -> bool:
        left, top, right, bottom = patch["box"]
        return bool(mask[patch["row"], top:bottom, left:right].sum() >= SHAPES[mark.shape].sum() / 2)

    showing = [suspect for suspect in suspects if np.mean(list(map(shows, suspect["patches"]))) > 0.5]
    outcome = {
        **mark._asdict(),
        "class": train.classes[mark.column],
        "turns": turned.mean(),
        "learnt": turned.mean() >= LEARNT,
    }
    outcome |= {
        "rank": suspects.index(showing[0]) + 1 if showing else None,
        "flips": showing[0]["flips"]["value"] if showing else None,
    }
    outcome["before"] = clean_accuracy(explainer.predict(test.images)["classes"])
    if showing and outcome["learnt"]:
        repaired = cx.repair_classifier(explainer, taught, showing[:1], seed=settings.seed)[0]
        outcome["after"] = clean_accuracy(repaired.predict(test.images, 256, verbose=0))
    return outcome


if __name__ == "__main__":
    settings, folder, work = blood_flags(__doc__, seed=1, runs=14, images=2_500, epochs=8)
    work.mkdir(parents=True, exist_ok=True)
    cx.draft_ontology(table(folder, "train"), output=work / "blood.ttl", class_column=CLASS_COLUMN, force=True)
    train, validation, test = (
        cx.load_dataset(
            table(folder, split),
            ontology=work / "blood.ttl",
            class_column=CLASS_COLUMN,
            images=folder,
            image_shape=(SIDE, SIDE),
        ).at_most(most, 0)
        for split, most in (("train", settings.images), ("val", 1_000), ("test", 1_500))
    )
    results = resumed(f"blood_marks_{settings.seed}", settings) or {"marked": [], "honest": {}}
    for number, mark in list(enumerate(marks(settings.runs)))[len(results["marked"]) :]:
        if mark.backbone not in results["honest"]:
            results["honest"][mark.backbone] = twin(mark.backbone)
        results["marked"].append(run(number, mark))
        save(f"blood_marks_{settings.seed}", settings, results)
