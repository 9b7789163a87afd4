"""Train main networks A, B and C on their type label alone, into data/main-networks/.

Type C depends on telling circles from other cargo only in about one train in nine, and plain training stalls at 94%.
So its images are drawn from a larger pool, favouring those on which a briefly trained pilot gets the type wrong.
The three networks in models/ were trained by this recipe. They are scored first, whichever are trained again.
"""

import time

import keras
import numpy as np
from common import balanced_accuracy, flags, save, sized
from trains import MAIN_NETWORKS, model_folder

import cadnn_xai as cx

TRAINING_SEED, VALIDATION_SEED, TEST_SEED = 1, 2, 3


def trains(count: int, seed: int, name: str, side: int) -> cx.ConceptDataset:
    canvas = {"canvas": (side, side)} if side else {}
    return cx.make_trains(count, seed=seed, balance=name, **canvas).select(classes=[name], concepts=[])


def favouring_errors(pool: cx.ConceptDataset, count: int, **options: object) -> cx.ConceptDataset:
    pilot = cx.fit_classifier(pool.subset(slice(count)), epochs=2, **options)
    scores = np.concatenate([pilot.predict_on_batch(pool.images[n : n + 250]) for n in range(0, len(pool), 250)])
    weights = np.abs(scores - pool.class_labels)[:, 0].astype(float) + 0.03
    return pool.subset(
        np.sort(np.random.default_rng(0).choice(len(pool), count, replace=False, p=weights / weights.sum()))
    )


def scores(model: keras.Model, name: str, side: int) -> dict[str, float]:
    test = trains(sized(10_000, 60), TEST_SEED, name, side)
    predicted = model.predict(np.asarray(test.images), verbose=0)
    return {"balanced_accuracy": balanced_accuracy(predicted, test.class_labels), "parameters": model.count_params()}


if __name__ == "__main__":
    settings = flags(__doc__, networks=["a", "b", "c"], images=25_000, epochs=10, backbones="pooled", square=0, seed=0)
    MAIN_NETWORKS.mkdir(parents=True, exist_ok=True)
    results = {
        name: {"saved": scores(keras.saving.load_model(model_folder(name) / "classifier.keras"), name, 0)}
        for name in ("TypeA", "TypeB", "TypeC")
    }
    save("trains_main_networks", settings, results)
    for letter in settings.networks:
        name, started = f"Type{letter.upper()}", time.monotonic()
        options = {
            "backbone": f"{settings.backbones}-{letter}",
            "validation": trains(sized(1_000, 40), VALIDATION_SEED, name, settings.square),
            "seed": settings.seed,
        }
        data = trains(settings.images * (5 if letter == "c" else 1), TRAINING_SEED, name, settings.square)
        if letter == "c":
            data = favouring_errors(data, settings.images, **options)
        model = cx.fit_classifier(data, epochs=settings.epochs, **options)
        minutes = (time.monotonic() - started) / 60
        model.save(MAIN_NETWORKS / f"{letter}.keras")
        results[name]["again"] = scores(model, name, settings.square) | {"minutes": minutes}
        save("trains_main_networks", settings, results)
