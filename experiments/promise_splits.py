"""Does the promise hold? One network for each data set, and many random splits of images that it never saw.

--data holds WBCAtt's tables and, unzipped, the images, and --signs holds gtsrb.npz, signs.csv and signs.ttl. Each split
calibrates as a fit does. The controls are the most lenient cut whose observed share of bad answers is within the risk,
and, for signs, every frame taken as independent.
"""

import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from blood_cells import blood_flags
from cell_networks import Cells
from common import save, sized
from fashion import MLP
from noise import noise_passed
from signs import load_signs

import cadnn_xai as cx
from cadnn_xai.explainer.proof import LabelledScores, judged
from cadnn_xai.explainer.risk_control import LEAST_CUT, Judged, certify, one_of_each


def of_rows(pool: Judged, rows: np.ndarray) -> Judged:
    return Judged(pool.confidence[rows], pool.bad[rows])


def naive_cut(reserved: Judged, risk: float) -> float:
    cuts = np.unique([LEAST_CUT, *reserved.confidence[reserved.confidence > LEAST_CUT], 2])
    bad, passed = reserved.counts(cuts)
    return float(cuts[np.argmax(bad <= risk * passed)])


def simulate(pool: Judged, clusters: np.ndarray, count: int, risk: float, is_split: bool) -> dict[str, float]:
    """A split is judged on the groups that it leaves. Those drawn with replacement are judged on the whole pool."""
    rng, tally, groups = np.random.default_rng(settings.seed), Counter[str](), clusters.max() + 1
    members = np.split(np.argsort(clusters, kind="stable"), np.cumsum(np.bincount(clusters))[:-1])
    for split in range(settings.splits):
        drawn = rng.choice(groups, 2 * count, replace=not is_split)
        tuning, frames = (of_rows(pool, np.concatenate([members[g] for g in part])) for part in np.split(drawn, 2))
        numbers = np.repeat(np.arange(count), [len(members[group]) for group in drawn[count:]])
        reserved = of_rows(frames, one_of_each(numbers, split))
        weights = (~np.isin(clusters, drawn) if is_split else 1) / np.bincount(clusters)[clusters]
        proved, ungrouped = certify(tuning, reserved, risk), certify(tuning, frames, risk)
        claims = {"failed": proved[:2], "naive": (naive_cut(reserved, risk), risk), "ungrouped": ungrouped[:2]}
        for name, (cut, promised) in claims.items():
            passing = weights * (pool.confidence >= cut)
            tally[name] += bool(passing @ pool.bad > promised * passing.sum())
        tally["reached"] += proved.risk == risk
        tally["answered"] += weights @ (pool.confidence >= proved.cut) / weights.sum()
    return {name: total / settings.splits for name, total in tally.items()}


def run(explainer: cx.Explainer, fresh: cx.ConceptDataset, count: int) -> dict[str, Any]:
    examples = LabelledScores.of(
        explainer.predict(fresh.images), *map(fresh.labels, (explainer.classes, explainer.concepts))
    )
    pool, clusters = judged(explainer.proof.lenient(explainer.justifier), examples)[0], fresh.clusters
    count = min(count, int(clusters.max()) // 3)
    return {
        "images": len(fresh),
        "groups": clusters.max() + 1,
        "grouped": fresh.group is not None,
        "calibrated_on": count,
        "bad": pool.bad.mean(),
        **noise_passed(explainer, fresh.at_most(sized(100, 2), 0).images, settings.seed),
        "risks": {
            risk: {way: simulate(pool, clusters, count, risk, way == "split") for way in ("split", "drawn")}
            for risk in settings.risks
        },
    }


def blood_cells() -> dict[str, Any]:
    cells = Cells(data, work, settings.steps)
    train, validation, test = cells.parts
    model, labelled = cells.model(None, 10), train.at_most(3_000, settings.seed)
    return run(cx.fit_mappings(model, labelled, validation=validation, preprocessing="none"), test, 500)


def road_signs() -> dict[str, Any]:
    """Only the training set says which frames show one sign, so most of it is kept from the network."""
    train, fresh = load_signs(signs)[0].split(sized(0.6, 0.3), seed=settings.seed)
    return run(cx.fit_cadnn(train, faithful=True, epochs=sized(12, 1), risk=None), fresh, 200)


def garments() -> dict[str, Any]:
    train, test = cx.load_fashion_mnist()
    return run(cx.fit_cadnn(train.at_most(sized(len(train), 300), 0), faithful=True, **MLP), test, 500)


if __name__ == "__main__":
    defaults = {"signs": "data/signs", "splits": 200, "risks": [0.05, 0.02, 0.01], "steps": 400, "seed": 0}
    settings, data, work = blood_flags(__doc__, **defaults)
    signs, results = Path(vars(settings).pop("signs")), {}
    warnings.simplefilter("ignore", cx.InputWarning)
    for name, experiment in (("Blood cells", blood_cells), ("Signs", road_signs), ("Fashion-MNIST", garments)):
        results[name] = experiment()
        save("promise_splits", settings, results)
