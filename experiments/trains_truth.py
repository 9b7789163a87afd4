"""Does the audit of a frozen network agree with the truth, which redrawing the trains gives?

The audit gets plain arrays, and cannot redraw. Besides the three committed classifiers there are four for type B: one
barely trained, one that reads a mark in the background, and two that were taught a wrong definition. The edit
was designed on other trains, with these committed classifiers, this weak one and another.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import keras
import numpy as np
import trains
from common import flags, resumed, save, sized
from marked_trains import stamped

import cadnn_xai as cx
from cadnn_xai.audit.rules import class_rules
from cadnn_xai.causes.activation_edits import activation_edits
from cadnn_xai.causes.sample import Sample

WRONG = {
    "ignores freight": lambda has: has["PassengerTrain"] | has["LongTrain"],
    "adds long": lambda has: has["LongTrain"] & (has["PassengerTrain"] | has["FreightTrain"]),
}


def plain(data: cx.ConceptDataset) -> cx.ConceptDataset:
    labels = {"class_labels": data.class_labels, "concept_labels": data.concept_labels}
    return cx.ConceptDataset(
        data.images, ontology=data.ontology, classes=data.classes, concepts=data.concepts, **labels
    )


@cache
def drawn(count: int, seed: int) -> cx.ConceptDataset:
    return cx.make_trains(count, seed=seed)


def images(name: str, count: int, seed: int) -> cx.ConceptDataset:
    """With the labels of every concept."""
    data = drawn(count, seed).select(classes=[name if name in trains.TABLE_1 else "TypeB"])
    marked = {train.style for train, has in zip(data.trains, data.class_labels[:, 0], strict=True) if has}
    return stamped(data, marked) if name == "shortcut" else data


def redrawn_follow_rate(explainer: cx.Explainer, data: cx.ConceptDataset) -> float:
    """Where redrawing a detail gives another true class than was predicted, how often the prediction goes there."""
    followed = []
    for concept in explainer.concepts:
        sides = data.pairs(concept, sized(100, 10), seed=settings.seed)
        truths = [side.labels(explainer.classes)[:, 0] for side in sides]
        said = [explainer.predict(side.images).predicted[:, 0] for side in sides]
        for start, end in ((0, 1), (1, 0)):
            followed += list((said[end] == truths[end])[(truths[0] != truths[1]) & (said[start] != truths[end])])
    return float(np.mean(followed))


def classifier(name: str) -> keras.Model:
    if name in trains.TABLE_1:
        return trains.main_network(name)
    path = trains.MAIN_NETWORKS / f"{name}-{settings.seed}.keras"
    if not path.exists():
        data = images(name, settings.images, 100 + settings.seed)
        backbone: Any = "pooled-a"
        if name in WRONG:  # on the committed classifier's features, which is quicker
            data.class_labels[:, 0] = WRONG[name](dict(zip(data.concepts, data.concept_labels.T == 1, strict=True)))
            model = trains.main_network("TypeB")
            model.trainable = False
            backbone = keras.Model(
                model.inputs[0], keras.layers.Dense(64, "relu")(model.get_layer("pooled_norm").output)
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        cx.fit_classifier(data, backbone=backbone, epochs=settings.epochs, seed=settings.seed).save(path)
    return keras.saving.load_model(path)


def run(name: str) -> dict[str, Any]:
    labelled, test = (
        images(name, count, seed + 2 * settings.seed)
        for count, seed in ((sized(1_000, 150), 500), (sized(600, 80), 501))
    )
    concepts = trains.TABLE_1[labelled.classes[0]]
    explainer = cx.fit_mappings(
        classifier(name), labelled.select(concepts=concepts).subset(slice(300)), shapes=[()], seed=settings.seed
    )
    samples = [Sample.of(explainer, plain(data)) for data in (labelled, test)]
    untrained = explainer.network.classifier.untrained(settings.seed)
    edited = activation_edits(explainer, untrained, *samples, settings.seed)
    fewer = [replace(sample, data=sample.data.select(concepts=concepts)) for sample in samples]
    return {
        "class_accuracy": samples[1].right.mean(),
        "redrawn": redrawn_follow_rate(explainer, test),
        "edited_follow_rate": edited.follow_rate,
        "with_four_concepts": activation_edits(explainer, untrained, *fewer, settings.seed).follow_rate,
        "activation_edits": edited.controls,
        "rules": class_rules(explainer, *samples, 30, settings.seed)[explainer.classes[0]],
    }


if __name__ == "__main__":
    settings = flags(__doc__, seed=2, images=3_000, epochs=3)
    results = resumed("trains_truth", settings)
    names = sized([*trains.TABLE_1, "weak", "shortcut", *WRONG], ["shortcut", "adds long"])
    for name in [name for name in names if name not in results]:
        results[name] = run(name)
        save("trains_truth", settings, results)
