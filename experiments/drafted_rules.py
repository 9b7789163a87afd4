"""Drafted rules against logistic regression, from the ultrasound lesions' true descriptors. No image is opened.

--folder holds BrEaST's workbook. Both learn from the same folds. A lesion counts as right for the rules only if the
reasoner derives its class, and no other, from its descriptors.
"""

import csv
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
from common import flags, over_seeds, save
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import cadnn_xai as cx
from cadnn_xai.data.readers.cells import values_in
from cadnn_xai.logic.entailment import entailed_labels

CLASS_COLUMN, CLASSES = "Classification", ["benign", "malignant"]
DESCRIPTORS = ["Shape", "Margin", "Echogenicity", "Posterior_features", "Halo", "Calcifications", "Skin_thickening"]


def lesions(folder: Path) -> list[dict[str, str]]:
    headings, *rows = openpyxl.load_workbook(next(folder.glob("*.xlsx"))).active.values
    cases = (dict(zip(headings, row, strict=True)) for row in rows)
    return [{h: case[h] for h in (CLASS_COLUMN, *DESCRIPTORS)} for case in cases if case[CLASS_COLUMN] in CLASSES]


def labels_of(rows: list[dict[str, str]], names: list[str] | None = None) -> tuple[list[str], np.ndarray]:
    """A column for each value, named as a draft names it."""
    shown = [
        {h if value == "yes" else f"{h}: {value}" for h in DESCRIPTORS for value in values_in(row[h])} for row in rows
    ]
    names = names or sorted(set().union(*shown))
    return names, np.array([[name in values for name in names] for values in shown], np.float32)


def run(rows: list[dict[str, str]], work: Path, seed: int) -> dict[str, float]:
    truth = np.array([CLASSES.index(row[CLASS_COLUMN]) for row in rows])
    folds = list(StratifiedKFold(settings.folds, shuffle=True, random_state=seed).split(truth, truth))
    follows, checklists, claimed, supports = np.zeros((len(rows), 2), bool), [], [], []
    for train, test in folds:
        with (work / "train.csv").open("w", newline="") as file:
            csv.writer(file).writerows([list(rows[0]), *(rows[row].values() for row in train)])
        draft = cx.draft_ontology(work / "train.csv", class_column=CLASS_COLUMN, output=work / "o.ttl", force=True)
        seen = labels_of([rows[row] for row in test], draft["concepts"])
        follows[test] = entailed_labels(cx.Ontology(work / "o.ttl"), *seen, CLASSES)[0] == 1
        checklists.append(bool(draft["checklists"]))
        supports += [rule["support"] for rule in draft["rules"]]
        claimed += [(p["value"], r["held_out_rows"]) for r in draft["rules"] if (p := r["held_out_precision"])]
    right = (follows == np.eye(2, dtype=bool)[truth]).all(axis=1)
    regression = cross_val_predict(LogisticRegression(), labels_of(rows)[1], truth, cv=folds) == truth
    return {
        "rules": right.mean(),
        "regression": regression.mean(),
        "gap": regression.mean() - right.mean(),
        "no_class": (follows.sum(axis=1) != 1).mean(),
        "checklist_chosen": np.mean(checklists),
        "least_support": min(supports),
        "precision_claimed": np.average([value for value, _ in claimed], weights=[count for _, count in claimed]),
        "precision_found": right.sum() / (follows.sum(axis=1) == 1).sum(),
    }


if __name__ == "__main__":
    settings = flags(__doc__, folder="data/ultrasound", folds=5, seeds=20)
    cases = lesions(Path(vars(settings).pop("folder")))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore", category=cx.InputWarning):
        save("drafted_rules", settings, over_seeds(settings.seeds, partial(run, cases, Path(folder))))
