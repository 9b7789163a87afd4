"""Table 1: mapping networks on all features of the dense part, against those on what Input Reduce keeps.

The paper's protocol is --repetitions 20.
"""

import trains
from common import flags, over_seeds, save, sized


def run(name: str, seed: int) -> dict:
    figures = {}
    for kind, options in (("all", {}), ("reduced", {"reduce": True, "shapes": [(10, 5)]})):
        explainer = trains.fit(name, trains.TABLE_1[name], 1_000, seed, **options)
        for concept, accuracy in trains.mapping_accuracies(explainer, seed).items():
            mapping = explainer.settings["mappings"][concept]
            figures |= {
                f"{concept}: {kind} accuracy": accuracy,
                f"{concept}: {kind} features": mapping["feature_count"],
            }
            if mapping["neurons"]:
                figures[f"{concept}: layers"] = {layer: len(neurons) for layer, neurons in mapping["neurons"].items()}
    return figures


if __name__ == "__main__":
    settings = flags(__doc__, repetitions=3)
    results = {}
    for name in sized(list(trains.TABLE_1), ["TypeA"]):
        results[name] = over_seeds(settings.repetitions, lambda seed, n=name: run(n, seed))
        save("mapping_input_reduce", settings, results)
