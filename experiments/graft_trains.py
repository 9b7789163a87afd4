"""Grafts with few labels on the committed trains classifiers, and on one that reads type B off a planted mark."""

import time
from typing import Any

import numpy as np
import trains
from common import flags, resumed, save, sized
from marked_trains import world

import cadnn_xai as cx


def accuracy(scores: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean((scores >= 0.5) == labels))


def committed(name: str) -> dict[str, Any]:
    train, test = (part.select(classes=[name], concepts=trains.TABLE_1[name]) for part in pools)
    model, started = trains.main_network(name), time.process_time()
    graft = cx.fit_graft(model, train.with_label_budget(settings.labels, seed=settings.seed), seed=settings.seed)
    seconds = time.process_time() - started
    others = np.random.default_rng(settings.seed).permutation(len(test))
    given = dict(zip(test.concepts, test.concept_labels[others].T, strict=True))
    return {
        "classifier": accuracy(model.predict(test.images[:], verbose=0), test.class_labels),
        "graft": accuracy(graft.predict(test.images)["classes"], test.class_labels),
        "given_others": accuracy(graft.predict(test.images, intervene=given)["classes"], test.class_labels[others]),
        "cpu_seconds": round(seconds, 1),
    }


def shortcut() -> dict[str, Any]:
    """Only `broken` has marks that do not give the type away, and neither the graft nor the audit sees it."""
    train, test, broken = (
        world(settings.images, 100, True),
        world(sized(400, 60), 102, True),
        world(sized(1_000, 60), 103, False),
    )
    model = cx.fit_classifier(train, backbone="pooled-a", epochs=2, seed=settings.seed)
    graft = cx.fit_graft(model, train.with_label_budget(settings.labels, seed=settings.seed), seed=settings.seed)
    audit: Any = cx.evaluate(graft, test, seed=settings.seed)
    return {
        **{key: audit[key]["value"] for key in ("class_accuracy", "follow_rate", "class_follows_picture")},
        "classifier_with_random_marks": accuracy(model.predict(broken.images[:], verbose=0), broken.class_labels),
        "graft_with_random_marks": accuracy(graft.predict(broken.images)["classes"], broken.class_labels),
        "aligned": {name: checks["aligned"]["verdict"] for name, checks in audit["concepts"].items()},
        "findings": [finding["text"] for finding in audit["findings"]],
    }


if __name__ == "__main__":
    settings = flags(__doc__, labels=50, images=2_000, seed=0)
    pools = [
        cx.make_trains(settings.images, seed=trains.LABELLED_SEED),
        cx.make_trains(sized(1_000, 60), seed=trains.TEST_SEED),
    ]
    results = resumed("graft_trains", settings)
    for name in [name for name in (*trains.TABLE_1, "shortcut") if name not in results]:
        results[name] = shortcut() if name == "shortcut" else committed(name)
        save("graft_trains", settings, results)
