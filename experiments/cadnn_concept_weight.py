"""The trade-off between class accuracy and concept accuracy, over the weight of the concept loss."""

import fashion
from common import flags, over_seeds, save

if __name__ == "__main__":
    settings = flags(__doc__, seeds=3, weights=[0.0, 0.01, 0.1, 1.0, 10.0, 100.0])
    results = {}
    for weight in settings.weights:
        results[weight] = over_seeds(settings.seeds, lambda seed, w=weight: fashion.scores(fashion.fit(seed, weight=w)))
        save("cadnn_concept_weight", settings, results)
