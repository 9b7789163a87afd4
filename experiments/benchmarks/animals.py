"""Short reasons for 50 animals by 85 attributes, when the classes have only necessary conditions."""

import csv
import time
from pathlib import Path

import numpy as np
from measuring import flags, save

import cadnn_xai as cx


def misread(truth: np.ndarray, share: float, hard: bool, rng: np.random.Generator) -> np.ndarray:
    """Scores on the wrong side for this share of the attributes. A wrong score is as confident as a right one."""
    present = truth ^ (rng.random(truth.shape) < share)
    belief = np.ones(truth.shape) if hard else rng.uniform(0.55, 0.99, truth.shape)
    return np.where(present, belief, 1 - belief)


def run(folder: Path, rows: int, share: float, reasons: int, hard: bool, seed: int) -> dict:
    started, rng = time.process_time(), np.random.default_rng(seed)
    ontology = cx.Ontology(folder / "animals.ofn")
    with (folder / "animals.csv").open(encoding="utf-8") as file:
        (_, *attributes), *table = csv.reader(file)
    classes, truth = [row[0] for row in table], np.array([row[1:] for row in table], int).astype(bool)
    animals = rng.integers(len(classes), size=rows)
    scores = [dict(zip(attributes, row, strict=True)) for row in misread(truth[animals], share, hard, rng).tolist()]

    def answers(targets: np.ndarray) -> list[cx.Explanation]:
        cases = zip((classes[target] for target in targets), scores, strict=True)
        return list(ontology.justify_all(cases, reading="joint", one_of=classes, reasons=reasons))

    right = answers(animals)
    seconds = time.process_time() - started
    wrong = answers((animals + rng.integers(1, len(classes), size=rows)) % len(classes))
    sizes = [len(answer.justifications[0].observations) for answer in right if answer.status == "justified"]
    return {
        "justified": len(sizes) / rows,
        "justified_by_at_most_four": sum(size <= 4 for size in sizes) / rows,
        "mean_size": np.mean(sizes),
        "largest_size": max(sizes),
        "cut_short": sum(answer.cut_short for answer in right),
        "wrong_targets_justified": np.mean([answer.status == "justified" for answer in wrong]),
        "cpu_ms_a_row": 1000 * seconds / rows,
    }


if __name__ == "__main__":
    settings = flags(__doc__, folder="", rows=1000, misread=0.05, seed=0)
    folder, results = Path(vars(settings).pop("folder")), {}
    for hard, reasons in ((False, 1), (False, 3), (True, 1), (True, 3)):
        name = f"{'true or false' if hard else 'probabilities'}, {reasons}"
        results[name] = run(folder, settings.rows, settings.misread, reasons, hard, settings.seed)
        print(name, results[name])
    save("benchmark_animals", settings, results)
