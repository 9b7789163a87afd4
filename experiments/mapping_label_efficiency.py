"""Figure 4: mapping networks against CNNs trained from pixels, with the same labelled images.

By default one CNN learns a network's four concepts together, which is quicker and lets it share their images. The
paper's protocol is --repetitions 20 --concepts-per-cnn 1 --backbones pooled-a pooled-b pooled-c cnn.
"""

import numpy as np
import trains
from common import balanced_accuracy, flags, over_seeds, resumed, save

import cadnn_xai as cx


def from_pixels(name: str, concepts: list[str], count: int, seed: int) -> dict[str, float]:
    data = trains.balanced(trains.pool(trains.LABELLED_SEED).select(classes=[name]), concepts, count, seed)
    train, validation = data.select(classes=concepts, concepts=[]).split(0.2, seed=seed)
    epochs = max(1, settings.steps * 32 // len(train))
    models = [
        cx.fit_classifier(train, validation=validation, backbone=backbone, epochs=epochs, batch_size=32, seed=seed)
        for backbone in settings.backbones
    ]
    best = max(
        models, key=lambda m: balanced_accuracy(m.predict(validation.images[:], verbose=0), validation.class_labels)
    )
    return trains.concept_accuracies(lambda images: best.predict(images, batch_size=128, verbose=0), concepts, seed)


def run(name: str, count: int, seed: int) -> dict[str, float]:
    concepts = trains.TABLE_1[name]
    accuracies = {"mapping": trains.mapping_accuracies(trains.fit(name, concepts, count, seed), seed), "cnn": {}}
    for first in range(0, len(concepts), settings.concepts_per_cnn):
        accuracies["cnn"] |= from_pixels(name, concepts[first : first + settings.concepts_per_cnn], count, seed)
    means = {kind: np.mean(list(by_concept.values())) for kind, by_concept in accuracies.items()}
    return means | {
        f"{kind}: {concept}": value for kind, by_concept in accuracies.items() for concept, value in by_concept.items()
    }


if __name__ == "__main__":
    settings = flags(
        __doc__, repetitions=2, counts=[50, 200, 1_000], backbones=["pooled-a"], concepts_per_cnn=4, steps=300
    )
    results = {name: {} for name in trains.TABLE_1} | resumed("mapping_label_efficiency", settings)
    for count in settings.counts:
        for name in [name for name, by_count in results.items() if str(count) not in by_count]:
            results[name][count] = over_seeds(settings.repetitions, lambda seed, n=name, c=count: run(n, c, seed))
            save("mapping_label_efficiency", settings, results)
