"""The tables of docs/results-cadnn.md."""

from common import load

from .rows import Rows, cell, table

SCORES = {"class_accuracy": "Classes", "concept_choice_accuracy": "Ten-way concepts", "follow_rate": "Follow rate"}


def scored(heading: str, results: dict, scores: dict[str, str] = SCORES) -> Rows:
    rows = [
        [name, *(cell(own.get(key), 2 if key == "class_accuracy" else 1) for key in scores)]
        for name, own in results.items()
    ]
    return [[heading, *scores.values()], *rows]


@table
def committed_model() -> Rows:
    return scored("Network", load("cadnn_committed_model"))


@table
def variants() -> Rows:
    return scored("Variant", load("cadnn_variants"), SCORES | {"concept_balanced_accuracy": "Concepts, balanced"})


@table
def concept_weight() -> Rows:
    return scored("Concept weight", load("cadnn_concept_weight"))


@table
def hidden_concepts() -> Rows:
    rows: Rows = []
    for hidden, networks in load("cadnn_hidden_concepts").items():
        for name, own in networks.items():
            found = [
                f"{cell(own[f'{c} auc'], 3, 1)} ({sum(own[f'{c} found']['values']):.0f})" if f"{c} auc" in own else ""
                for c in ("AnkleBoot", "Trouser", "BagItem")
            ]
            rows.append([hidden, name, cell(own["class_accuracy"], 2), cell(own.get("follow_rate")), *found])
    return [["Hidden", "Network", "Classes", "Follow rate", "Ankle boot, among shoes", "Trouser", "Bag"], *rows]


@table
def small_sets() -> Rows:
    rows = [
        [count, *(cell(found["class_accuracy"], 2) for found in own.values())]
        for count, own in load("cadnn_small_sets").items()
    ]
    return [["Images", "Plain", "CADNN"], *rows]


@table
def pretraining() -> Rows:
    return scored("Procedure", load("cadnn_pretraining"))


@table
def transfer() -> Rows:
    results = load("cadnn_transfer")
    kinds, counts = (dict.fromkeys(key.rsplit(", ", 1)[part] for key in results) for part in (0, 1))
    return [["Labelled images", *counts], *([kind, *(cell(results[f"{kind}, {n}"]) for n in counts)] for kind in kinds)]


@table
def free_neurons() -> Rows:
    results = load("cadnn_free_neurons")
    rows = [
        [f"{name}: {title}", *(cell(found[key]) for found in own.values())]
        for name, own in results.items()
        for key, title in (("follow_rate", "follow rate"), ("class_accuracy", "classes"))
    ]
    return [["Free neurons", *results["faithful"]], *rows]


@table
def ontology_loss() -> Rows:
    results = {
        f"{float(share):.0%}, {weight}": found
        for share, own in load("cadnn_ontology_loss").items()
        for weight, found in own.items()
    }
    scores = {**dict(list(SCORES.items())[:2]), "justified": "Justified", "inconsistent": "Inconsistent"}
    return scored("Concept labels, loss weight", results, scores)


@table
def cadnn_trains() -> Rows:
    scores = {
        "class_accuracy": "All three types right",
        "concept_balanced_accuracy": "Concepts, balanced",
        "follow_rate": "Follow rate",
    }
    return scored("Loss", load("cadnn_trains"), scores)
