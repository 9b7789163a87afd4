"""Are planted slices, wrong labels and overconfidence found, and is an honest network left alone?

For each seed, a small network learns the ten garments of the bundled sample, and its 2,000 test images get five columns
of random values. One fault at a time is then planted. The slice is a tenth of the images, turned on their side: once
with a column that names them, and once without. A slice counts as found if most of its images are planted ones.
"""

from typing import Any

import numpy as np
from common import flags, save

import cadnn_xai as cx
from cadnn_xai.audit.checks.calibration import check_calibration
from cadnn_xai.audit.checks.labels import check_labels
from cadnn_xai.audit.checks.slices import check_slices
from cadnn_xai.audit.evaluate import subject_of
from cadnn_xai.explainer.plain import plain_explainer


def overconfident(model: Any) -> Any:
    """The same answers, from logits that are three times as large."""
    *others, kernel, bias = model.get_weights()
    model.set_weights([*others, 3 * kernel, 3 * bias])
    return model


def run(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    model = cx.fit_classifier(train, backbone="mlp", epochs=settings.epochs, seed=seed)
    explainer = plain_explainer(model, test)[0]
    columns = {f"column {number}": rng.choice(list("ABCDEF"), len(test)).astype(object) for number in range(5)}

    def measured(check: Any, subject: cx.Explainer = explainer, **changes: Any) -> Any:
        return check(subject_of(subject, test.replaced(**{"columns": columns, **changes}), None, seed=seed))

    turned, flipped = rng.random(len(test)) < 0.1, rng.random(len(test)) < 0.03
    images = np.where(turned[:, None, None, None], test.images.transpose(0, 2, 1, 3), test.images)
    named = columns | {"site": np.where(turned, "new", rng.choice(["north", "south"], len(test))).astype(object)}
    with_column, without = (
        measured(check_slices, images=images, columns=table).measures["slices"] for table in (named, columns)
    )
    honest = measured(check_slices).measures["slices"]
    labels = (test.class_labels.argmax(axis=1) + flipped * rng.integers(1, 10, len(test))) % 10
    suspects = measured(check_labels, class_labels=np.eye(10, dtype=np.float32)[labels]).measures["suspect_labels"]
    return {
        "named": any(piece["where"] == "site is new" for piece in with_column),
        "unnamed": any(turned[piece["rows"]].mean() > 0.5 for piece in without),
        "honest_slices": [piece["where"] for piece in honest],
        "flipped": flipped.sum(),
        "suspects": len(suspects),
        "flipped_suspects": flipped[suspects].sum(),
        "honest_suspects": len(measured(check_labels).measures["suspect_labels"]),
        "honest_calibration": [finding["level"] for finding in measured(check_calibration).findings],
        "overconfident": bool(measured(check_calibration, plain_explainer(overconfident(model), test)[0]).findings),
    }


if __name__ == "__main__":
    settings = flags(__doc__, seeds=10, epochs=5)
    train, test = (part.select(classes=part.concepts, concepts=[]) for part in cx.load_fashion_mnist())
    save("weak_spots", settings, [run(seed) for seed in range(settings.seeds)])
