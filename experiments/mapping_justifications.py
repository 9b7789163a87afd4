"""Table 2, on 1,000 test images of each type, and the same on 1,000 that are not. Writes models/trains-a, -b and -c.

Each concept has 1,000 labelled images. The target is the network's own prediction, so a wrong one counts against it.
The committed explainers are the first repetition's. The paper's protocol is --repetitions 20.
"""

import numpy as np
import trains
from common import OUTPUT, flags, over_seeds, save

from cadnn_xai.audit.justifications import justification_shares


def run(name: str, seed: int) -> dict:
    explainer = trains.fit(name, trains.TABLE_1[name], 1_000, seed)
    if seed == 0:
        explainer.save(trains.model_folder(name, OUTPUT), force=True)
    test = trains.pool(trains.TEST_SEED).select(classes=[name], concepts=explainer.concepts)
    figures = {}
    for side, kind in ((1, "positive"), (0, "negative")):
        part = test.subset(
            np.random.default_rng(seed).permutation(np.flatnonzero(test.class_labels[:, 0] == side))[:1_000]
        )
        explanations = explainer.explain(part.images, **trains.AS_IN_THE_PAPER)
        shares = justification_shares(explanations, part.concepts, part.concept_labels)
        figures |= {
            f"{kind} {key}": share["value"] for key, share in (shares["categories"] | shares["statuses"]).items()
        }
        figures[f"{kind} all_correct after repair"] = shares["categories_after_repair"]["all_correct"]["value"]
    return figures


if __name__ == "__main__":
    settings = flags(__doc__, repetitions=3)
    results = {}
    for name in trains.TABLE_1:
        results[name] = over_seeds(settings.repetitions, lambda seed, n=name: run(n, seed))
        save("mapping_justifications", settings, results)
