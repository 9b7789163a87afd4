"""The tables in docs/results.md that test the audit and the report."""

from common import load

from .rows import Rows, cell, table


@table
def signs_colour() -> Rows:
    rows: Rows = [["Classifier, edit", "Red aligned", "Red used", "Blue aligned", "Blue used"]]
    rows[0] += ["Cites a colour", "With the audit's evidence"]
    for name, audit in load("signs_colour").items():
        colours = audit["colours"]
        verdicts = (colours[c][test]["verdict"] for c in ("RedBorder", "Blue") for test in ("aligned", "used"))
        rows.append([name, *verdicts, cell(audit["cites_colour_unmarked"]), cell(audit["with_its_evidence"])])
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


def _is_first(run: dict, kind: str) -> bool:
    return [(finding["kind"], finding["class"]) for finding in run["findings"][:1]] == [(kind, run["class"])]


def _has(run: dict, key: str, value: str) -> bool:
    return any(finding[key] == value for finding in run["findings"])


@table
def planted_faults() -> Rows:
    runs = load("planted_faults")
    twins = {run["seed"]: run["clean_accuracy"] for run in runs if run["group"] == "honest"}
    rows: Rows = [["Fault", "Networks", "Learnt it", "Found first", "Clean accuracy", "Fine-tuned", "Refitted", "Twin"]]
    planted = [run for run in runs if run["group"] in ("spread", "mark", "callipers")]
    for fault in dict.fromkeys(run["fault"] for run in planted):
        learnt = [run for run in planted if run["fault"] == fault and run["learnt"]]
        first = sum(_is_first(run, "spread" if run["group"] == "spread" else "patch") for run in learnt)
        repaired = next((run | {"twin": twins[run["seed"]]} for run in learnt if "fine-tuned" in run), {})
        accuracies = (cell(repaired.get(key)) for key in ("clean_accuracy", "fine-tuned", "refitted", "twin"))
        rows.append([fault, sum(run["fault"] == fault for run in planted), len(learnt), first, *accuracies])
    return rows


@table
def planted_controls() -> Rows:
    titles = {
        "honest": "Honest, on blood cells",
        "never learnt": "Honest, shown a fault on one class",
        "honest scans": "Honest, on ultrasound scans",
        "potato leaves": "Potato leaves, whose background gives the class away",
    }
    rows: Rows = [["Networks", "Runs", "`serious`", "`look first`", "`spread`", "`giveaway`"]]
    asked = ("level", "serious"), ("level", "look first"), ("kind", "spread"), ("kind", "giveaway")
    for group, title in titles.items():
        runs = [run for run in load("planted_faults") if run["group"] == group]
        rows.append([title, len(runs), *(sum(_has(run, *question) for run in runs) for question in asked)])
    return rows
