"""What the joint reading changes on real road signs, and whether it makes something of nothing.

--signs holds gtsrb.npz, signs.csv, signs.ttl and colour.keras. --cells holds photographs of blood cells, at any depth.
The settings of the `unfamiliar` flag were chosen on the test signs at even positions, with other noise and cells, so
its rate on real signs is for those at odd positions.
"""

from pathlib import Path
from typing import Any

import numpy as np
from common import flags, save
from signs import load_signs

import cadnn_xai as cx
from cadnn_xai.data.readers.images import find_images


def justified(explainer: cx.Explainer, scores: Any, reading: str) -> np.ndarray:
    explanations = explainer.justifier.explain(scores, reading=reading, reasons=1)
    return np.array([explanation.status == "justified" for explanation in explanations])


def run(explainer: cx.Explainer, reading: str) -> dict[str, float]:
    scores, rng = explainer.predict(test.images), np.random.default_rng(settings.seed + 1)
    right, reasoned = (scores.predicted == test.class_labels).all(axis=1), justified(explainer, scores, reading)
    donors = rng.permutation(len(test))
    shuffled = {"classes": scores["classes"][:1_000], "concepts": scores["concepts"][donors[:1_000]]}
    shares = {
        "all_concepts_right": (explainer.justifier.read(scores, reading=reading) == test.concept_labels).all(1).mean(),
        "right_not_justified": 1 - reasoned[right].mean(),
        "wrong_not_justified": 1 - reasoned[~right].mean(),
        "shuffled_justified": justified(explainer, shuffled, reading).mean(),
        "chance": np.sum(scores.predicted.mean(axis=0) ** 2),
        "signs_flagged": np.mean(scores.unfamiliarity[1::2] > 1),
    }
    photographs = find_images([cells])
    strangers = {
        "noise": rng.integers(256, size=(300, *explainer.image_shape), dtype=np.uint8),
        "cells": [photographs[index] for index in rng.permutation(len(photographs))[:300]],
    }
    for name, images in strangers.items():
        strange_scores = explainer.predict(images)
        reasoned = justified(explainer, strange_scores, reading)
        shares |= {
            f"{name}_justified": reasoned.mean(),
            f"{name}_unflagged": np.mean(reasoned & (strange_scores.unfamiliarity <= 1)),
        }
    return shares


if __name__ == "__main__":
    settings = flags(__doc__, signs="data/signs", cells="data/blood-cells", seed=0)
    signs, cells = (Path(vars(settings).pop(name)) for name in ("signs", "cells"))
    train, test = load_signs(signs)
    train.group = None  # as most users would have it, and the harder case for the flag
    mapped = cx.fit_mappings(signs / "colour.keras", train, seed=settings.seed)
    save("signs_reading", settings, {reading: run(mapped, reading) for reading in ("threshold", "joint")})
