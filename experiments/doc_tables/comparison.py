"""The tables of docs/which-method.md and docs/photographs.md."""

import numpy as np
from common import RESULTS, load, spread

from .rows import Rows, cell, table

COMPARED = {
    "class_accuracy": "Classes",
    "concept_macro_f1": "Macro-F1",
    "follow_rate": "Follow rate",
    "justified": "Justified",
    "all_correct": "All justifications correct",
}


def over_runs(runs: list[dict], key: str) -> str:
    if key == "follow_rate" and runs[0][key] is None:
        return "cannot respond"
    return cell(spread([run[key] for run in runs]))


def _methods(data: str) -> Rows:
    rows = [
        [budget, method, *(over_runs(runs, key) for key in COMPARED)]
        for budget, found in load(f"method_comparison_{data}").items()
        for method, runs in found.items()
    ]
    return [["Labelled images", "Method", *COMPARED.values()], *rows]


@table
def methods_fashion() -> Rows:
    return _methods("fashion_mnist")


@table
def methods_trains() -> Rows:
    return _methods("trains")


@table
def methods_blood() -> Rows:
    return _methods("blood_cells")


@table
def error_detection() -> Rows:
    rows = [
        [f"{title}, {method}", *(over_runs(runs, key) for key in ("errors_not_justified", "errors_of_low_confidence"))]
        for title, data in {"Fashion-MNIST": "fashion_mnist", "Blood cells": "blood_cells"}.items()
        for method, runs in load(f"method_comparison_{data}")["all"].items()
    ]
    return [["Data and method", "Errors not justified", "Errors of low confidence"], *rows]


@table
def graft_trains() -> Rows:
    rows = [
        [name, *(cell(own[key]) for key in ("classifier", "graft", "given_others")), f"{own['cpu_seconds']:.0f}"]
        for name, own in load("graft_trains").items()
        if name != "shortcut"
    ]
    return [["Type", "Classifier", "Graft", "Given another image's true concepts", "Processor seconds"], *rows]


@table
def graft_shortcut() -> Rows:
    titles = {
        "class_accuracy": "The graft's accuracy, where the mark gives the type away",
        "follow_rate": "Its follow rate",
        "class_follows_picture": "Its class follows the picture",
        "graft_with_random_marks": "Its accuracy with random marks",
        "classifier_with_random_marks": "The classifier's accuracy with random marks",
    }
    found = load("graft_trains")["shortcut"]
    return [["Measure", "Percent"], *([title, cell(found[key])] for key, title in titles.items())]


def _pretrained_runs(method: str) -> list[dict]:
    parts = (load(path.stem) for path in sorted(RESULTS.glob("blood_pretrained_*.json")))
    return [run for part in parts for run in part.get(method, [])]


@table
def blood_pretrained() -> Rows:
    rows = [
        [method, split, *(over_runs([run[split] for run in _pretrained_runs(method)], key) for key in COMPARED)]
        for method in ("cadnn-faithful", "post-hoc")
        for split in ("validation", "test")
    ]
    return [["Method", "Split", *COMPARED.values()], *rows]


@table
def blood_attributes() -> Rows:
    second, runs = load("blood_pretrained_0")["second_labelling"]["macro_f1"], _pretrained_runs("cadnn-faithful")
    ours = {name: np.mean([run["test"]["macro_f1"][name] for run in runs]) for name in second}
    rows: Rows = [[f"`{name}`", cell(ours[name]), cell(second[name])] for name in second]
    rows.append(["Mean", *(cell(np.mean(list(own.values()))) for own in (ours, second))])
    return [["Attribute", "Faithful CADNN, on the test split", "The second labelling, against the first"], *rows]
