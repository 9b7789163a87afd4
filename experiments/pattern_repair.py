"""Does rejecting a pattern remove a shortcut? A mark is planted on one type of blood cell.

A stand-in for the user rejects the patterns that show the mark in most of their patches: the first, or all.
The score is the share of that type's unmarked test cells that are found.
"""

import numpy as np
from blood_cells import blood_flags, blood_parts
from common import save
from planted import SIDE, Part, Run, planted
from planted_networks import as_dataset, as_keras
from planted_training import train as train_network

import cadnn_xai as cx

MARKS = ("dot in a corner", "ring anywhere")


def run(mark: str, seed: int) -> dict[str, float]:
    which, some = Run("blood-cells", mark, seed), train.at_most(3_000, seed)
    clean = Part(np.asarray(some.images), some.class_labels.argmax(axis=1), np.array(some.classes), np.empty(0))
    marked = planted(clean, mark, which.column)
    if not (path := work / f"{which.name}.npz").is_file():
        train_network(which, marked, settings.steps, path)
    with np.load(path) as saved:
        model = as_keras(which, [saved[f"arr_{n}"] for n in range(len(saved) - 1)], (SIDE, SIDE, 3))

    def shows_mark(patch: dict) -> bool:
        left, top, right, bottom = patch["box"]
        return bool((marked.images[patch["row"]] != clean.images[patch["row"]])[top:bottom, left:right].any())

    patterns = cx.discover(model, data := as_dataset(marked), seed=seed)["patterns"]
    showing = [pattern for pattern in patterns if np.mean(list(map(shows_mark, pattern["patches"]))) > 0.5]
    images = test.images[test.class_labels[:, which.column] == 1].astype(np.float32)

    def found(rejected: list) -> float:
        scorer = cx.repair_classifier(model, data, rejected, seed=seed)[0] if rejected else model
        return float(np.mean(np.argmax(scorer(images), axis=1) == which.column))

    first = found(showing[:1])
    return {
        "showing": len(showing),
        "before": found([]),
        "first": first,
        "all": found(showing) if showing[1:] else first,
    }


if __name__ == "__main__":
    settings, folder, work = blood_flags(__doc__, marks=len(MARKS), steps=400)
    work.mkdir(parents=True, exist_ok=True)
    train, _, test = blood_parts(folder, work, SIDE)
    results = {}
    for seed, mark in enumerate(MARKS[: settings.marks]):
        results[mark] = run(mark, seed)
        save("pattern_repair", settings, results)
