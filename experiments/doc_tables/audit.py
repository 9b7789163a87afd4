"""The tables of docs/results-audit.md."""

from common import load

from .rows import Rows, cell, table


def value(estimate: dict | None, digits: int = 2, scale: int = 1) -> str:
    return cell(estimate["value"], digits, scale) if estimate else "cannot tell"


@table
def signs_reading() -> Rows:
    titles = {
        "all_concepts_right": "All 47 concepts right",
        "right_not_justified": "Right predictions not justified",
        "wrong_not_justified": "Wrong predictions not justified",
        "shuffled_justified": "Justified by another image's concept scores",
        "chance": "Chance, for that",
        "noise_justified": "Noise justified",
        "noise_unflagged": "Noise justified, and not flagged unfamiliar",
        "cells_justified": "Blood cells justified",
        "cells_unflagged": "Blood cells justified, and not flagged",
        "signs_flagged": "Real signs flagged",
    }
    results = load("signs_reading")
    return [
        ["Percent", *results],
        *([title, *(cell(own[key]) for own in results.values())] for key, title in titles.items()),
    ]


@table
def signs_colour() -> Rows:
    rows: Rows = [
        [
            "Classifier, edit",
            "Red border: aligned",
            "Used",
            "Blue: aligned",
            "Used",
            "Changed by grey, %",
            "Cites a colour unmarked, %",
        ]
    ]
    for name, found in load("signs_colour").items():
        cells = []
        for colour in (found["colours"][own] for own in ("RedBorder", "Blue")):
            for finding, size in (
                (colour["aligned"], colour["aligned"]["shift"]),
                (colour["used"], (colour["used"]["edit"] or {}).get("effect")),
            ):
                cells.append(finding["verdict"] + (f" ({abs(size['value']):.2f})" if size else ""))
        rows.append(
            [name, *cells, value(found["edits"]["grey"]["changed"], 1, 100), cell(found["cites_colour_unmarked"])]
        )
    return rows


@table
def trains_edited() -> Rows:
    controls = {
        "random_directions": "Random directions",
        "untrained": "Untrained",
        "without_class": "Without the class",
    }
    rows: Rows = [
        [
            "Classifier",
            "Accuracy",
            "By redrawing",
            "Edited follow rate",
            "With four concepts labelled",
            *controls.values(),
        ]
    ]
    for name, own in load("trains_truth").items():
        found = [
            own["edited_follow_rate"],
            own["with_four_concepts"],
            *(own["activation_edits"][key] for key in controls),
        ]
        rows.append([name, cell(own["class_accuracy"], 2, 1), cell(own["redrawn"], 2, 1), *map(value, found)])
    return rows


@table
def trains_rules() -> Rows:
    rows: Rows = [["Classifier", "Learnt rule", "Fidelity", "Differences reported"]]
    for name, found in load("trains_truth").items():
        rules = found["rules"]
        differences = "; ".join(own["text"] for own in rules["differences"]) or "none"
        rows.append([name, rules["learnt_text"], value(rules["fidelity"]), differences])
    return rows


def marked_runs() -> list[dict]:
    return [
        own | {"twin": found["honest"][own["backbone"]]["accuracy"]}
        for found in (load(f"blood_marks_{seed}") for seed in (1, 2))
        for own in found["marked"]
    ]


@table
def blood_marks() -> Rows:
    rows: Rows = [["Mark", "On", "Backbone", "It turns, %", "Its rank", "Clean accuracy, %", "Repaired", "Honest twin"]]
    for own in sorted((own for own in marked_runs() if own["turns"] >= 0.2), key=lambda own: -own["turns"]):
        mark = f"{own['colour']} {own['shape']}, {own['place']}", f"{own['share']:.0%} of {own['class'].lower()}s"
        accuracies = (cell(own.get(key)) for key in ("before", "after", "twin"))
        rows.append([*mark, own["backbone"], cell(own["turns"], 0), own["rank"] or "missed", *accuracies])
    return rows


@table
def fashion_readings() -> Rows:
    rows = [
        [method, *(value(own[reading][kind], 1, 100) for kind in (0, 1) for reading in ("threshold", "joint"))]
        for method, own in load("benchmark_default_compare")["readings"].items()
    ]
    return [["Percent", "Justified, by thresholds", "Jointly", "All correct, by thresholds", "Jointly"], *rows]


@table
def interval_coverage() -> Rows:
    rows = [[name, cell(own["covered"]), cell(own["width"], 2, 1)] for name, own in load("interval_coverage").items()]
    return [["Score", "Holds the truth, %", "Mean width"], *rows]
