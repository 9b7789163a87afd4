"""Are the frames of one road sign found across a split, and do intervals hold with no `--group`?

--signs holds gtsrb.npz, signs.csv and signs.ttl. Its training set has seven frames of each physical sign. The search
was designed on the even-numbered signs, so only the odd ones are used. The model is a linear one, fitted on the
official test images, which show other signs. The truth for an interval is its accuracy on all the odd signs. Each trial
draws whole signs without replacement, which brings it nearer to that truth than a fresh sample would be, so its error
is scaled back up.
"""

from pathlib import Path
from typing import Any

import numpy as np
from common import flags, save
from signs import load_signs
from sklearn.linear_model import LogisticRegression

import cadnn_xai as cx
from cadnn_xai.audit.checks.leaks import check_leaks
from cadnn_xai.audit.evaluate import subject_of
from cadnn_xai.estimates import share
from cadnn_xai.explainer.plain import plain_explainer


def normalised(images: np.ndarray) -> np.ndarray:
    grey = images.mean(axis=3)[:, 4:-4, 4:-4].reshape(len(images), -1)
    return (grey - grey.mean(axis=1, keepdims=True)) / (grey.std(axis=1, keepdims=True) + 1)


class Linear(cx.Classifier):
    def __init__(self, data: cx.ConceptDataset) -> None:
        self.image_shape, self.layers = (32, 32, 3), {"pixels": (24 * 24,)}
        self.class_count = len(data.classes)
        self.fitted = LogisticRegression(C=0.1, tol=0.01).fit(normalised(data.images), data.class_labels.argmax(axis=1))

    def run(self, images: np.ndarray, layers: Any = ()) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return self.finish("pixels", pixels := normalised(images)), {"pixels": pixels}

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        return self.fitted.predict_proba(activations) @ np.eye(self.class_count)[self.fitted.classes_]


def leaks(held: np.ndarray) -> dict[str, int]:
    pairs = check_leaks(subject_of(explainer, frames.subset(held), frames.subset(~held))).measures["leaks"]["pairs"]
    leaking, listed = np.isin(signs[held], signs[~held]), [row for row, _ in pairs]
    return {"test": held.sum(), "leaking": leaking.sum(), "found": leaking[listed].sum(), "listed": len(listed)}


def coverage(count: int) -> dict[str, float]:
    right = explainer.predict(frames.images)["classes"].argmax(axis=1) == frames.class_labels.argmax(axis=1)
    names, covered = np.unique(signs), dict[str, list[bool]]()
    count = min(count, len(names) // 2)
    for _ in range(settings.trials):
        rows = np.flatnonzero(np.isin(signs, rng.choice(names, count, replace=False)))
        truth = right[rows].mean() + (right.mean() - right[rows].mean()) / np.sqrt(1 - count / len(names))
        for name, clusters in (("independent", None), ("found", frames.subset(rows).clusters), ("given", signs[rows])):
            interval = share(right[rows], clusters)
            covered.setdefault(name, []).append(interval["low"] <= truth <= interval["high"])
    return {"signs": count, "accuracy": right.mean()} | {name: np.mean(hits) for name, hits in covered.items()}


if __name__ == "__main__":
    settings = flags(__doc__, signs="data/signs", most_signs=1_000, drawn=[30, 100], trials=200, seed=0)
    train, official_test = load_signs(Path(vars(settings).pop("signs")))
    rng, tracks = np.random.default_rng(settings.seed), np.unique(train.group.astype(int), return_inverse=True)[1]
    used = np.isin(tracks, rng.permutation(np.unique(tracks[tracks % 2 == 1]))[: settings.most_signs])
    frames, signs = train.subset(used).replaced(group=None), tracks[used]
    explainer = plain_explainer(Linear(official_test), official_test)[0]
    results = {
        "At random": leaks(rng.random(len(frames)) < 0.25),
        "By sign": leaks(np.isin(signs, rng.permutation(np.unique(signs))[: len(set(signs)) // 4])),
        "coverage": [coverage(count) for count in settings.drawn],
    }
    save("signs_frames", settings, results)
