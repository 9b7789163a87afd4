"""Does the audit expose a classifier that reads type B off a mark in the background, and clear an honest one?

Both are trained on the same trains. For one, the mark is on those of type B; for the other, on a random half. Both are
then explained and audited on images whose mark gives the type away, so that accuracy cannot tell them apart.
"""

import copy
import random
from typing import Any

import numpy as np
import trains
from common import flags, over_seeds, resumed, save

import cadnn_xai as cx
from cadnn_xai.report.summary import BY_KEY, findings

TYPE, MARK = "TypeB", (220, 40, 40)
MEASURES = (
    "class_accuracy", "class_follows_picture", "concept_balanced_accuracy", "concept_auc_within_class", "completeness",
    "statuses.justified", "categories.all_correct",
)  # fmt: skip


def stamped(data: Any, styles: set[int]) -> Any:
    """The mark belongs to the background, which a train's style stands for. So a redrawn train keeps it."""
    marked = copy.copy(data)
    marked.images = np.array(data.images)
    marked.images[[train.style in styles for train in data.trains], :6, :6] = MARK

    def pairs(concept: str, count: int, seed: int) -> Any:
        return (found := data.pairs(concept, count, seed=seed)) and [stamped(side, styles) for side in found]

    marked.pairs = pairs
    return marked


def world(count: int, seed: int, gives_away: bool) -> Any:
    data = cx.make_trains(count, seed=seed, balance=TYPE).select(classes=[TYPE], concepts=trains.TABLE_1[TYPE])
    coin = random.Random(seed)
    marked = data.class_labels[:, 0] if gives_away else [coin.random() < 0.5 for _ in range(count)]
    return stamped(data, {train.style for train, has in zip(data.trains, marked, strict=True) if has})


def run(seed: int, shortcut: bool) -> dict[str, Any]:
    first = 100 + 3 * seed
    model = cx.fit_classifier(
        world(settings.images, first, shortcut), backbone="pooled-a", epochs=settings.epochs, seed=seed
    )
    labelled, test, broken = (
        world(1_000, first + 1, True),
        world(2_000, first + 2, True),
        world(2_000, first + 2, False),
    )
    explainer = cx.fit_mappings(model, labelled, seed=seed)
    audit = cx.evaluate(explainer, test, train=labelled, seed=seed)
    found = {key: BY_KEY[key].of([audit])["value"] for key in MEASURES}
    found["accuracy_with_random_marks"] = np.mean(
        (explainer.predict(broken.images)["classes"] >= 0.5) == broken.class_labels
    )
    found["warned"] = float(any("shortcut" in sentence for sentence in findings({"it": [audit]})))
    for question in ("decodable", "aligned", "used"):
        found[question] = np.mean([own[question]["verdict"] == "yes" for own in audit["concepts"].values()])
    return found


if __name__ == "__main__":
    settings = flags(__doc__, seeds=3, images=8_000, epochs=5)
    results = resumed("planted_shortcut", settings)
    for name in [name for name in ("shortcut", "honest") if name not in results]:
        results[name] = over_seeds(settings.seeds, lambda seed, name=name: run(seed, name == "shortcut"))
        save("planted_shortcut", settings, results)
