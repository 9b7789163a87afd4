"""The tables on drafted rules and on the ultrasound study."""

from common import load

from .rows import Rows, cell, table, with_deviation


def _ranged(estimate: dict | None) -> str:
    return f"{cell(estimate)} ({cell(estimate['low'], 0)} to {cell(estimate['high'], 0)})" if estimate else ""


@table
def drafted_rules() -> Rows:
    run = load("drafted_rules")
    return [
        ["Drafted rules", "Logistic regression", "Gap", "Folds with a checklist", "Precision claimed, and found"],
        [
            *(with_deviation(run[key]) for key in ("rules", "regression", "gap")),
            cell(run["checklist_chosen"], 0),
            f"{cell(run['precision_claimed'])} and {cell(run['precision_found'])}",
        ],
    ]


@table
def ultrasound_study() -> Rows:
    study = load("ultrasound_study")["best class"]
    rows: Rows = [["Method", "Class accuracy", "AUC", "Sensitivity", "Specificity", "Justified", "Follow rate"]]
    for name, audit in (study["methods"] | {name: runs[0] for name, runs in study["controls"].items()}).items():
        scores = [_ranged(audit["class_accuracy"]), *map(_ranged, audit["by_class"]["malignant"].values())]
        rate = audit.get("follow_rate") or audit.get("edited_follow_rate")
        rows.append([name, *scores, cell(audit.get("statuses", {}).get("justified")), cell(rate)])
    return rows


@table
def ultrasound_threshold() -> Rows:
    rows: Rows = [["With `--sensitivity malignant=0.9`", "Sensitivity", "Specificity", "Justified"]]
    for name, audit in load("ultrasound_threshold")["sensitivity"]["methods"].items():
        scores = (_ranged(audit["by_class"]["malignant"][key]) for key in ("sensitivity", "specificity"))
        rows.append([name, *scores, cell(audit["statuses"]["justified"])])
    return rows
