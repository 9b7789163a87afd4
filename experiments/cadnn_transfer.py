"""Do conceptual neurons transfer to a new grouping of the garments?

The new classes cut across the old: summer wear (T-shirt, dress, sandal), winter wear (pullover, coat, ankle boot) and
the rest. A logistic regression learns them from a few images, on frozen values of each kind.
"""

from collections.abc import Callable

import fashion
import keras
import numpy as np
from common import flags, over_seeds, save
from sklearn.linear_model import LogisticRegression

import cadnn_xai as cx
from cadnn_xai.cadnn.fit import classifier_of

SEASON = np.array([0, 2, 1, 0, 1, 0, 2, 2, 2, 1])


def hidden_layer(explainer: cx.Explainer) -> Callable[[np.ndarray], np.ndarray]:
    model = classifier_of(explainer)
    layer = keras.Model(model.inputs[0], model.get_layer("features").output)
    return lambda images: layer.predict(images, batch_size=1_000, verbose=0)


def run(seed: int, counts: list[int]) -> dict:
    train, test = fashion.data()
    unseen = train.split(0.1, seed=seed)[1]
    cadnn = fashion.fit(seed)
    readers = {
        "conceptual neurons": lambda images: cadnn.predict(images)["concepts"],
        "plain network's hidden layer": hidden_layer(fashion.fit(seed, "plain")),
        "pixels": lambda images: images.reshape(len(images), -1) / 255,
    }
    accuracies = {}
    for name, read in readers.items():
        tested = read(test.images)
        for count in counts:
            few = unseen.split(count / len(unseen), seed=seed)[1]
            model = LogisticRegression(C=10, max_iter=2_000).fit(read(few.images), SEASON[few.concept_labels.argmax(1)])
            accuracies[f"{name}, {count}"] = model.score(tested, SEASON[test.concept_labels.argmax(1)])
    return accuracies


if __name__ == "__main__":
    settings = flags(__doc__, seeds=3, counts=[20, 100, 1_000])
    save("cadnn_transfer", settings, over_seeds(settings.seeds, lambda seed: run(seed, settings.counts)))
