"""The tables that compare the methods, in docs/results.md and the README."""

from statistics import mean

from common import RESULTS, load

from .rows import Rows, cell, table

METHODS = ("post-hoc", "graft", "cadnn", "cadnn-faithful")
DATA = {"Garments": "fashion_mnist", "Trains": "trains", "Blood cells": "blood_cells"}


def over_runs(runs: list[dict] | None, key: str) -> str:
    return cell(mean(run[key] for run in runs)) if runs and runs[0][key] is not None else ""


@table
def default_compare() -> Rows:
    shown = ("", "Class accuracy", "Concept macro-F1", "Follow rate", "Justified", "All justifications correct")
    return [row for row in load("benchmark_default_compare")["summary"] if row[0] in shown]


@table
def methods() -> Rows:
    rows: Rows = [["Data", "Measure", *METHODS]]
    for data, name in DATA.items():
        budgets = load(f"method_comparison_{name}")
        fewest = next(iter(budgets))
        measures = {
            "Class accuracy": ("all", "class_accuracy"),
            "Macro-F1": ("all", "concept_macro_f1"),
            f"Macro-F1, {fewest} labels": (fewest, "concept_macro_f1"),
            "Follow rate": ("all", "follow_rate"),
        }
        for position, (title, (budget, key)) in enumerate(measures.items()):
            scores = (over_runs(budgets[budget].get(method), key) for method in METHODS)
            rows.append(["" if position else data, title, *scores])
    return rows


@table
def blood_pretrained() -> Rows:
    measures = {
        "class_accuracy": "Class accuracy",
        "concept_macro_f1": "Macro-F1",
        "follow_rate": "Follow rate",
        "justified": "Justified",
        "all_correct": "All justifications correct",
    }
    parts = [load(path.stem) for path in sorted(RESULTS.glob("blood_pretrained_*.json"))]
    rows: Rows = [["Method", *measures.values()]]
    for method in ("cadnn-faithful", "post-hoc"):
        runs = [run["test"] for part in parts for run in part.get(method, [])]
        rows.append([method, *(over_runs(runs, key) for key in measures)])
    return rows


@table
def blood_cells_ontologies() -> Rows:
    rows: Rows = [
        [name, *(cell(splits["test"][key] / splits["test"]["rows"]) for key in ("follows", "broken"))]
        for name, splits in load("blood_cells_ontologies").items()
    ]
    return [["Ontology", "The class follows from the attributes", "Rows that break an axiom"], *rows]


@table
def graft_trains() -> Rows:
    grafts = load("graft_trains")
    shortcut = grafts.pop("shortcut")
    return [
        ["Accuracy", *grafts, "Shortcut, on random marks"],
        *(
            [kind, *(cell(scores[kind]) for scores in grafts.values()), cell(shortcut[f"{kind}_with_random_marks"])]
            for kind in ("classifier", "graft")
        ),
    ]
