"""The ontology loss, with 1%, 10% and all of the concept labels. Sigmoid neurons, so that outputs are free to clash."""

import fashion
import numpy as np
from common import flags, over_seeds, save

import cadnn_xai as cx


def run(seed: int, share: float, weight: float) -> dict:
    train, test = fashion.data()
    few = train.with_label_budget(round(share * len(train)), seed=seed)
    levels = [cx.Level(train.concepts, free=10, activation="sigmoid")]
    explainer = fashion.fit(seed, train=few, levels=levels, ontology_weight=weight)
    statuses = np.array([explanation.status for explanation in explainer.explain(test.images, reading="threshold")])
    return {**fashion.scores(explainer), **{name: (statuses == name).mean() for name in ("justified", "inconsistent")}}


if __name__ == "__main__":
    settings = flags(__doc__, seeds=3, shares=[0.01, 0.1, 1.0], weights=[0.0, 0.5])
    results = {}
    for share in settings.shares:
        results[share] = {
            weight: over_seeds(settings.seeds, lambda seed, s=share, w=weight: run(seed, s, w))
            for weight in settings.weights
        }
        save("cadnn_ontology_loss", settings, results)
