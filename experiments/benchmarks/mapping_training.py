"""Stacked mapping networks against scikit-learn's MLPClassifier, and against one keras.fit each.

Eleven concepts, 800 x 10,480 features, hidden layers of 10 and 5, batches of 32, equal epochs. The features are
rectified random mixtures of 64 factors, and each concept is the sign of one factor. Our time includes compiling, and
validating after every epoch.
"""

import time
import warnings

import numpy as np
from measuring import flags, save
from sklearn.neural_network import MLPClassifier

import cadnn_xai as cx
from cadnn_xai.methods.posthoc.mapping import Examples, train_mappings

if __name__ == "__main__":
    settings = flags(__doc__, epochs=50, seed=0)
    rng = np.random.default_rng(settings.seed)
    factors = rng.normal(size=(2_000, 64))
    features = np.maximum(factors @ rng.normal(size=(64, 10_480)) + rng.normal(size=(2_000, 10_480)) * 4, 0)
    features = ((features - features.mean(0)) / features.std(0)).astype(np.float32)
    labels = (factors[:, :11] > 0).astype(np.float32)
    train, held, test = (
        Examples(features[rows], labels[rows]) for rows in (slice(800), slice(800, 1_000), slice(1_000, None))
    )

    def stacked() -> list:
        mappings = train_mappings(
            train, held, (10, 5), seed=settings.seed, epochs=settings.epochs, patience=settings.epochs
        )
        return [lambda x, m=mapping: m.logits(x) >= 0 for mapping in mappings]

    def scikit_learn() -> list:
        options = {"batch_size": 32, "max_iter": settings.epochs, "n_iter_no_change": settings.epochs, "alpha": 0}
        with warnings.catch_warnings(action="ignore"):
            return [
                MLPClassifier((10, 5), random_state=settings.seed, **options).fit(train.features, y).predict
                for y in train.labels.T
            ]

    def keras_fit() -> list:
        models = [cx.build_mapping_network(10_480) for _ in train.labels.T]
        for model, own in zip(models, train.labels.T, strict=True):
            model.compile("adam", "binary_crossentropy")
            model.fit(train.features, own, batch_size=32, epochs=settings.epochs, verbose=0)
        return [lambda x, m=model: m.predict_on_batch(x)[:, 0] >= 0.5 for model in models]

    results = {}
    for method in (stacked, scikit_learn, keras_fit):
        started = time.perf_counter()
        predictors = method()
        seconds = time.perf_counter() - started
        accuracy = np.mean(
            [predict(test.features) == own for predict, own in zip(predictors, test.labels.T, strict=True)]
        )
        results[method.__name__] = {"seconds": round(seconds, 2), "accuracy": round(accuracy, 4)}
        results[method.__name__]["times_stacked"] = round(seconds / results["stacked"]["seconds"], 1)
        save("benchmark_mapping_training", settings, results)
