"""A CADNN on a frozen published backbone, against one trained from nothing, with a few hundred blood cells."""

import time

import numpy as np
from blood_cells import CLASS_COLUMN, blood_flags, macro_f1, table
from common import over_seeds, save

import cadnn_xai as cx
from cadnn_xai.data.readers.rereading import read_again

SIDE_FROM_NOTHING = 64

if __name__ == "__main__":
    settings, data, work = blood_flags(__doc__, backbone="hf://facebook/dinov2-small", images=300, scored=300, seeds=2)
    if not (ontology := work / "blood.ttl").is_file():
        cx.draft_ontology(table(data, "train"), class_column=CLASS_COLUMN, output=ontology)
    whole, test = (
        cx.load_dataset(table(data, split), ontology=ontology, class_column=CLASS_COLUMN) for split in ("train", "test")
    )
    test = test.at_most(settings.scored, 0)

    def run(seed: int, backbone: str | None) -> dict[str, float]:
        train, started = whole.at_most(settings.images, seed), time.process_time()
        if backbone is None:
            train = read_again(train, (SIDE_FROM_NOTHING, SIDE_FROM_NOTHING, 3), "antialiased")
        explainer = cx.fit_cadnn(train, backbone=backbone, faithful=True, seed=seed)
        seconds, scores = time.process_time() - started, explainer.predict(test.files.tolist())
        f1 = macro_f1(explainer.concepts, test.labels(explainer.concepts), scores["concepts"])
        return {
            "class_accuracy": float((scores.predicted == test.labels(explainer.classes)).all(axis=1).mean()),
            "macro_f1": float(np.mean(list(f1.values()))),
            "follow_rate": explainer.justifier.evidence["follow_rate"],
            "cpu_seconds": seconds,
        }

    results = {}
    for name, backbone in (("frozen", settings.backbone), ("from nothing", None)):
        results[name] = over_seeds(settings.seeds, lambda seed, backbone=backbone: run(seed, backbone))
        save("frozen_backbone", settings, results)
