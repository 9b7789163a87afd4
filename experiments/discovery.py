"""Do `discover`'s patterns keep the predictions and recur, and how much do the images that it picks teach?

For each seed a small network learns the training cells. The patterns are found on those, and tested on the test cells.
A second search has another seed. Each pattern's scores are compared with those of its best match in that search, and
in the next network's. True attributes stand in for the user's labels. `map` gets them for the picked images, or
for random ones, and is scored on the test cells. The method was designed on the networks of seeds 9 to 11, with the
validation cells.
"""

import csv
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from blood_cells import CLASS_COLUMN, blood_flags, macro_f1, table
from cell_networks import Cells
from common import save

import cadnn_xai as cx
from cadnn_xai.audit.exhibits.to_label import worth_labelling
from cadnn_xai.backends.opening.settling import open_classifier
from cadnn_xai.estimates import auc
from cadnn_xai.fitting.factorising import correlations

FEW, MORE = 20, 50


def searched(model: Any, seed: int) -> tuple[dict, np.ndarray, np.ndarray]:
    """The result, the test cells' scores, and the training rows to label."""
    with tempfile.TemporaryDirectory() as folder:
        result = cx.discover(model, train, test, output=folder, seed=seed)
        with (Path(folder) / "concepts.csv").open() as file:
            rows = list(csv.reader(file))[1:]
    names = [row[0] for row in rows]
    scores = np.array([row[1:] for row in rows[len(train) :]], float)
    return result, scores, np.array([names.index(name) for name in result["to_label"]])


def with_labels(rows: np.ndarray) -> cx.ConceptDataset:
    is_labelled = np.isin(np.arange(len(train)), rows)[:, None]
    return train.replaced(concept_labels=np.where(is_labelled, train.concept_labels, np.float32("nan")))


def mapped(model: Any, rows: np.ndarray, seed: int) -> tuple[float, cx.Explainer]:
    """An attribute that never varied among the labels is taken to be as they have it."""
    explainer = cx.fit_mappings(model, with_labels(rows), seed=seed)
    probabilities = np.tile(train.concept_labels[rows].mean(axis=0), (len(test), 1))
    probabilities[:, list(map(train.concepts.index, explainer.concepts))] = explainer.predict(test.images)["concepts"]
    return float(np.mean(list(macro_f1(train.concepts, test.concept_labels, probabilities).values()))), explainer


def justified(model: Any, rows: np.ndarray, seed: int) -> float:
    """The share of test cells, with rules that are drafted from these rows alone."""
    heading, *lines = table(data, "train").read_text().splitlines()
    (few := work / "few.csv").write_text("\n".join([heading, *(lines[row] for row in rows)]))
    cx.draft_ontology(few, class_column=CLASS_COLUMN, output=work / "few.ttl", force=True)
    ontology = cx.Ontology(work / "few.ttl")
    if not all(map(ontology.knows, train.classes)):
        return 0.0
    known = with_labels(rows).select(concepts=list(filter(ontology.knows, train.concepts)))
    explainer = cx.fit_mappings(model, known.replaced(ontology=ontology), seed=seed)
    return float(np.mean([answer.status == "justified" for answer in explainer.explain(test.images[::4])]))


def within_classes(scores: np.ndarray) -> dict[str, float]:
    """For a few attributes that no class settles, the best pattern's AUC among cells of one class."""
    kinds, names = test.class_labels.argmax(axis=1), ("cell_size: big", "cell_shape: round", "cytoplasm_vacuole")
    aucs = {name: [auc(column, test.labels([name])[:, 0], kinds)["value"] for column in scores.T] for name in names}
    return {name: max(max(values), 1 - min(values)) for name, values in aucs.items()}


def run(seed: int) -> tuple[dict[str, Any], np.ndarray]:
    model, rng = open_classifier(cells.model(None, seed), train, None)[0], np.random.default_rng(seed)
    (result, scores, picked), again = searched(model, seed), searched(model, seed + 100)[1]
    f1, (few_picked, explainer) = {}, mapped(model, picked[:FEW], seed)
    f1[f"picked {FEW}"] = [few_picked]
    queued = worth_labelling(explainer, with_labels(picked[:FEW]), seed)[: MORE - FEW]
    f1[f"picked {MORE}"] = [mapped(model, picked[:MORE], seed)[0]]
    f1[f"queue {MORE}"] = [mapped(model, np.append(picked[:FEW], queued), seed)[0]]
    for count in (FEW, MORE):
        draws = (rng.choice(len(train), count, replace=False) for _ in range(settings.draws))
        f1[f"random {count}"] = [mapped(model, rows, seed)[0] for rows in draws]
    return {
        "patterns": len(result["patterns"]),
        "kept": result["kept"],
        "recurring": sum(pattern["recurs"] for pattern in result["patterns"]),
        "restating": sum(bool(pattern["restates"]) for pattern in result["patterns"]),
        "other_seed": correlations(scores, again).max(axis=1),
        "within_classes": within_classes(scores),
        "macro_f1": f1,
        "justified": justified(model, picked[:FEW], seed),
    }, scores


if __name__ == "__main__":
    settings, data, work = blood_flags(__doc__, seeds=5, draws=4, steps=400)
    warnings.simplefilter("ignore", cx.InputWarning)
    cells = Cells(data, work, settings.steps)
    train, test = cells.parts.train.knowing_copies(), cells.parts.test.knowing_copies()
    results: dict[str, Any] = {"runs": []}
    all_scores = []
    for seed in range(settings.seeds):
        figures, scores = run(seed)
        results["runs"].append(figures)
        all_scores.append(scores)
        save("discovery", settings, results)
    for figures, scores, other in zip(results["runs"], all_scores, [*all_scores[1:], all_scores[0]], strict=True):
        figures["other_network"] = correlations(scores, other).max(axis=1)
    save("discovery", settings, results)
