"""Stacked mapping networks against scikit-learn's MLPClassifier, and against one keras.fit each.

Eleven concepts, 800 x 10,480 features, hidden layers of 10 and 5, batches of 32, equal epochs. The features are
rectified random mixtures of 64 factors, and each concept is the sign of one factor. Our time includes compiling, and
validating after every epoch. "span" is what `map` does by default, and "stacked" is the paper's procedure. Times are
processor seconds.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from measuring import flags, save, sized
from sklearn.neural_network import MLPClassifier

import cadnn_xai as cx
from cadnn_xai.concepts.mapping import Examples, train_mappings
from cadnn_xai.concepts.span import train_in_span

FEATURES, CONCEPTS = sized(10_480, 1_600), sized(11, 2)

if __name__ == "__main__":
    settings = flags(__doc__, epochs=50, seed=0, trainers=["span", "scikit_learn", "stacked", "keras_fit"])
    rng = np.random.default_rng(settings.seed)
    factors = rng.normal(size=(2_000, 64))
    features = np.maximum(factors @ rng.normal(size=(64, FEATURES)) + rng.normal(size=(2_000, FEATURES)) * 4, 0)
    features = ((features - features.mean(0)) / features.std(0)).astype(np.float32)
    labels = (factors[:, :CONCEPTS] > 0).astype(np.float32)
    train, held, test = (
        Examples(features[rows], labels[rows]) for rows in (slice(800), slice(800, 1_000), slice(1_000, None))
    )

    def ours(trainer: Callable[..., list]) -> list:
        mappings = trainer(train, held, (10, 5), seed=settings.seed, epochs=settings.epochs, patience=settings.epochs)
        return [lambda x, m=mapping: m.logits(x) >= 0 for mapping in mappings]

    def scikit_learn() -> list:
        options = {"batch_size": 32, "max_iter": settings.epochs, "n_iter_no_change": settings.epochs, "alpha": 0}
        with warnings.catch_warnings(action="ignore"):
            return [
                MLPClassifier((10, 5), random_state=settings.seed, **options).fit(train.features, y).predict
                for y in train.labels.T
            ]

    def keras_fit() -> list:
        models = [cx.build_mapping_network(FEATURES) for _ in train.labels.T]
        for model, column in zip(models, train.labels.T, strict=True):
            model.compile("adam", "binary_crossentropy")
            model.fit(train.features, column, batch_size=32, epochs=settings.epochs, verbose=0)
        return [lambda x, m=model: m.predict_on_batch(x)[:, 0] >= 0.5 for model in models]

    results = {}
    trainers = {"span": partial(ours, train_in_span), "stacked": partial(ours, train_mappings)}
    trainers |= {"scikit_learn": partial(scikit_learn), "keras_fit": partial(keras_fit)}
    for name in settings.trainers:
        started = time.process_time()
        predictors = trainers[name]()
        seconds = time.process_time() - started
        accuracy = np.mean(
            [predict(test.features) == truth for predict, truth in zip(predictors, test.labels.T, strict=True)]
        )
        results[name] = {"seconds": round(seconds, 2), "accuracy": round(accuracy, 4)}
        save("benchmark_mapping_training", settings, results)
