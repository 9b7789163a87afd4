"""Does the review queue find wrong labels? 5% of concept labels are flipped, in the training images too.

`flipped` turns single cells, and `swapped` gives an attribute another of its values. The score is the share of the
first 100 suspects whose suggestion undoes such a change. `second labelling` changes nothing: it asks how many of them
WBCAtt's second labelling also disputes.
"""

import copy

import numpy as np
from blood_cells import CLASS_COLUMN, blood_flags, table
from common import save

import cadnn_xai as cx
from cadnn_xai.audit.exhibits.content import frame
from cadnn_xai.audit.suspect_labels import suspect_labels
from cadnn_xai.data.groups import exclusive_groups
from cadnn_xai.explainer.occlusion import all_log_odds

NOISE, FIRST, SIDE = 0.05, 100, 48


def flipped(data: cx.ConceptDataset, rng: np.random.Generator) -> cx.ConceptDataset:
    noisy = copy.copy(data)
    noisy.concept_labels = np.abs(data.concept_labels - (rng.random(data.concept_labels.shape) < NOISE))
    return noisy


def swapped(data: cx.ConceptDataset, rng: np.random.Generator) -> cx.ConceptDataset:
    noisy = copy.copy(data)
    noisy.concept_labels = labels = data.concept_labels.copy()
    for columns in (list(group.columns) for group in exclusive_groups(data.ontology, data.concepts, labels)):
        for row in np.flatnonzero(rng.random(len(data)) < NOISE):
            labels[row, columns] = np.roll(labels[row, columns], rng.integers(1, len(columns)))
    return noisy


def queue_score(explainer: cx.Explainer, given: cx.ConceptDataset, truth: cx.ConceptDataset) -> dict:
    layout = frame([explainer])
    labels, true = given.labels(layout["names"]), truth.labels(layout["names"])
    suspects = suspect_labels(all_log_odds(explainer.predict(given.images)), labels, layout["groups"], FIRST)
    hits = [
        any(true[suspect.row, column] == value for column, value in suspect.suggested.items()) for suspect in suspects
    ]
    return {"images": len(given), "suspects": len(hits), "wrong": sum(hits), "base": np.mean(labels != true)}


def run(train: cx.ConceptDataset, test: cx.ConceptDataset, backbone: str) -> tuple[dict, cx.Explainer]:
    rng = np.random.default_rng(settings.seed)
    noisy = flipped(train, rng)
    explainer = cx.fit_cadnn(noisy, backbone=backbone, epochs=settings.epochs, seed=settings.seed)
    results = {
        "flipped, unseen images": queue_score(explainer, flipped(test, rng), test),
        "flipped, training images": queue_score(explainer, noisy, train),
        "swapped, unseen images": queue_score(explainer, swapped(test, rng), test),
    }
    return results, explainer


if __name__ == "__main__":
    settings, folder, work = blood_flags(__doc__, seed=0, images=2_000, epochs=5)
    garments, worn = cx.load_fashion_mnist()
    results = {"Fashion-MNIST": run(garments.at_most(settings.images, 0), worn, "mlp")[0]}
    work.mkdir(parents=True, exist_ok=True)
    cx.draft_ontology(table(folder, "train"), output=work / "blood.ttl", class_column=CLASS_COLUMN, force=True)
    options = {"ontology": cx.Ontology(work / "blood.ttl"), "class_column": CLASS_COLUMN, "image_shape": (SIDE, SIDE)}
    train, test, second = (
        cx.load_dataset(path, **options)
        for path in (table(folder, "train"), table(folder, "test"), folder / "pbc_attr_reannotations.csv")
    )
    results["Blood cells"], explainer = run(train.at_most(settings.images, 0), test, "cnn")
    rows = {file: row for row, file in enumerate(test.files)}
    second = second.subset(np.array([file in rows for file in second.files]))
    first = test.subset(np.array([rows[file] for file in second.files]))
    results["Blood cells"]["second labelling"] = queue_score(explainer, first, second)
    save("report_queue", settings, results)
