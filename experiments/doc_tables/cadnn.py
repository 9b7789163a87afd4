"""The tables on the CADNN paper in docs/results.md."""

from common import load

from .rows import Rows, cell, table, with_deviation


def scored(scores: dict) -> list[str]:
    return [
        cell(scores["class_accuracy"], 2),
        *(cell(scores.get(key)) for key in ("concept_choice_accuracy", "follow_rate")),
    ]


@table
def variants() -> Rows:
    networks = load("cadnn_variants") | {"`models/fashion-cadnn-faithful`": load("cadnn_committed_model")["faithful"]}
    rows: Rows = [[name, *scored(scores)] for name, scores in networks.items()]
    return [["Network", "Class accuracy", "Garment accuracy", "Follow rate"], *rows]


@table
def free_neurons() -> Rows:
    losses = load("cadnn_free_neurons")
    rows: Rows = [
        [title, *(cell(scores["follow_rate"]) for scores in losses[loss].values())]
        for loss, title in (("joint loss", "The paper's loss"), ("faithful", "Faithful"))
    ]
    return [["Free neurons", *losses["faithful"]], *rows]


@table
def concept_weight() -> Rows:
    weights = load("cadnn_concept_weight")
    titles = ("Class accuracy", "Garment accuracy", "Follow rate")
    return [["Concept weight", *weights], *map(list, zip(titles, *map(scored, weights.values()), strict=True))]


@table
def hidden_concepts() -> Rows:
    one, three = (load("cadnn_hidden_concepts")[hidden] for hidden in ("ankle boot", "three classes"))
    rows: Rows = [
        [
            name,
            *(cell(hidden[name]["class_accuracy"], 2) for hidden in (one, three)),
            cell(one[name].get("AnkleBoot auc")),
        ]
        for name in one
    ]
    return [["Network", "Accuracy, one hidden", "Accuracy, three hidden", "AUC for ankle boot, one hidden"], *rows]


@table
def small_sets() -> Rows:
    counts = load("cadnn_small_sets")
    rows: Rows = [
        [kind, *(with_deviation(networks[kind]["class_accuracy"]) for networks in counts.values())]
        for kind in ("plain", "cadnn")
    ]
    return [["Training images", *counts], *rows]


@table
def pretraining() -> Rows:
    rows: Rows = [[name, *scored(scores)[:2]] for name, scores in load("cadnn_pretraining").items()]
    return [["Procedure", "Class accuracy", "Garment accuracy"], *rows]


@table
def transfer() -> Rows:
    scores = load("cadnn_transfer")
    kinds, counts = (dict.fromkeys(key.rsplit(", ", 1)[part] for key in scores) for part in (0, 1))
    return [["Labelled images", *counts], *([kind, *(cell(scores[f"{kind}, {n}"]) for n in counts)] for kind in kinds)]


@table
def cadnn_trains() -> Rows:
    keys = ("class_accuracy", "concept_balanced_accuracy", "follow_rate")
    rows: Rows = [[loss, *(cell(scores[key]) for key in keys)] for loss, scores in load("cadnn_trains").items()]
    return [["Loss", "Class accuracy", "Concept accuracy", "Follow rate"], *rows]


@table
def ontology_loss() -> Rows:
    rows: Rows = [
        [f"{float(share):.0%}", weight, cell(scores["concept_choice_accuracy"]), cell(scores["justified"])]
        for share, weights in load("cadnn_ontology_loss").items()
        for weight, scores in weights.items()
    ]
    return [["Concept labels", "Weight", "Garment accuracy", "Justified"], *rows]
