"""The tables in docs/results.md that test the audit and the report."""

from statistics import mean

from common import load

from .rows import Rows, cell, table


@table
def signs_colour() -> Rows:
    rows: Rows = [["Classifier, edit", "Red aligned", "Red used", "Blue aligned", "Blue used", "Cites a colour"]]
    for name, audit in load("signs_colour").items():
        colours = audit["colours"]
        verdicts = (colours[c][test]["verdict"] for c in ("RedBorder", "Blue") for test in ("aligned", "used"))
        rows.append([name, *verdicts, cell(audit["cites_colour_unmarked"])])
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
        [f"{data}, {noise.removesuffix(', unseen images')}", cell(run["base"]), f"{run['wrong']} of {run['suspects']}"]
        for data, runs in load("report_queue").items()
        for noise, run in runs.items()
        if "training images" not in noise
    ]
    return [["Labels", "Wrong among all", "Wrong at the head of the queue"], *rows]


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


@table
def blood_marks() -> Rows:
    seeds = [load(f"blood_marks_{seed}") for seed in (1, 2)]
    runs = [run | {"twin": seed["honest"][run["backbone"]]["accuracy"]} for seed in seeds for run in seed["marked"]]
    learnt = [run for run in runs if run["learnt"]]
    repaired = [run for run in learnt if "after" in run]
    return [
        ["Runs", "Mark learnt", "Mark ranked first", "Accuracy", "After repair", "Trained without marks"],
        [
            len(runs),
            len(learnt),
            sum(run["rank"] == 1 for run in learnt),
            *(cell(mean(run[key] for run in repaired)) for key in ("before", "after", "twin")),
        ],
    ]


@table
def interval_coverage() -> Rows:
    coverage = {score: simulation["covered"] for score, simulation in load("interval_coverage").items()}
    ungrouped = coverage.pop("AUC, 40 videos, with no `--group`")
    return [
        ["Score", "The 95% interval holds the truth"],
        [f"{len(coverage)} kinds of score", f"{cell(min(coverage.values()))} to {cell(max(coverage.values()))}"],
        ["AUC on frames of 40 videos, taken as independent", cell(ungrouped)],
    ]


@table
def conventions() -> Rows:
    networks = load("conventions")
    choices = [(choice, n["truth"]) for n in networks for draws in n["chosen"].values() for choice in draws]
    right, asked = sum(choice == truth for choice, truth in choices), sum(choice == "asks" for choice, _ in choices)
    return [
        ["Networks", "Right choices", "Had to ask", "Wrong choices", "True settings refused"],
        [len(networks), right, asked, len(choices) - right - asked, sum(network["refused"] for network in networks)],
    ]
