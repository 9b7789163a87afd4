"""The tables in docs/results.md that test the audit and the report."""

from common import load

from .rows import Rows, cell, table


@table
def signs_colour() -> Rows:
    rows: Rows = [["Classifier, edit", "Red border aligned", "Red border used", "Blue aligned", "Blue used"]]
    for name, audit in load("signs_colour").items():
        colours = audit["colours"]
        rows.append(
            [name, *(colours[c][test]["verdict"] for c in ("RedBorder", "Blue") for test in ("aligned", "used"))]
        )
    return rows


@table
def trains_edited() -> Rows:
    rows: Rows = [
        [name, *(cell(audit[key], 0) for key in ("redrawn", "edited_follow_rate", "with_four_concepts"))]
        for name, audit in load("trains_truth").items()
    ]
    return [["Classifier", "True rate", "Edited follow rate", "With only four concepts labelled"], *rows]


@table
def signs_reading() -> Rows:
    titles = {
        "all_concepts_right": "Signs with all 47 concepts right",
        "noise_justified": "Noise justified",
        "noise_unflagged": "Noise justified and not flagged",
        "cells_justified": "Blood cells justified",
        "cells_unflagged": "Blood cells justified and not flagged",
        "signs_flagged": "Real signs flagged",
    }
    readings = load("signs_reading")
    rows: Rows = [[title, *(cell(shares[key]) for shares in readings.values())] for key, title in titles.items()]
    return [["Reading", *readings], *rows]


@table
def report_queue() -> Rows:
    rows: Rows = [
        [f"{data}, {noise.removesuffix(', unseen images')}", cell(run["base"]), cell(run["wrong"] / run["suspects"], 0)]
        for data, runs in load("report_queue").items()
        for noise, run in runs.items()
        if "training images" not in noise
    ]
    return [["Labels", "Wrong among all", "Wrong among the first 100 in the queue"], *rows]


@table
def report_maps() -> Rows:
    titles = {
        "changed": "Control: all but the background",
        "probability, grey": "The mapping paper's grey square",
        "log odds, background, changed": "The report's map",
    }
    held = load("report_maps")["held"]
    form = "{value:.0%} ({low:.0%} to {high:.0%})"
    rows: Rows = [
        [title, *(form.format(**held[data][key]["hit"]) for data in ("trains", "garments"))]
        for key, title in titles.items()
    ]
    return [["Peak on the object", "Trains", "Garments"], *rows]
