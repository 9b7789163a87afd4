"""What our code adds to the bare work: drawing trains, occlusion and faithful training. Medians of 3."""

import statistics
import time
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from measuring import flags, save, sized

import cadnn_xai as cx
from cadnn_xai.backends.batching import batch_size_for
from cadnn_xai.explainer.occlusion import occlusion_map

DRAWN, OCCLUDED = sized(3_000, 50), sized(40, 1)


def seconds(*jobs: Callable[[], object]) -> list[float]:
    """The jobs take turns, after one round to warm up, so that a noisy machine slows them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(sized(4, 2)):
        for job, durations in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            durations.append(time.perf_counter() - started)
    return [statistics.median(durations[1:]) for durations in times]


def against_bare(ours: Callable[[], object], model: keras.Model, images: np.ndarray, passes: int = 1) -> dict:
    forward, size = (
        tf.function(lambda x: model(x, training=False), reduce_retracing=True),
        batch_size_for(images.shape[1:]),
    )
    batches = [tf.constant(images[n : n + size], tf.float32) for n in range(0, len(images), size)]
    whole, bare = seconds(ours, lambda: [forward(batch) for _ in range(passes) for batch in batches])
    return {"seconds": round(whole, 3), "bare_seconds": round(bare, 3), "ratio": round(whole / bare, 3)}


if __name__ == "__main__":
    settings = flags(__doc__, explainer="models/trains-b", parts=["drawing", "occlusion", "faithful"], seed=0)
    explainer, results = cx.Explainer.load(settings.explainer), {}
    classifier = keras.saving.load_model(f"{settings.explainer}/classifier.keras")
    trains = cx.make_trains(OCCLUDED, seed=settings.seed).images
    if "drawing" in settings.parts:
        results["trains_per_second"] = round(DRAWN / seconds(lambda: cx.make_trains(DRAWN))[0])
    if "occlusion" in settings.parts:
        sweeps: list[np.ndarray] = []
        occlusion_map(lambda sweep: sweeps.append(sweep) or np.zeros((len(sweep), 1)), trains[0], 24, 8, 0)
        results["occlusion"] = against_bare(
            lambda: explainer.occlude(trains, patch=24, stride=8), classifier, sweeps[0], OCCLUDED
        )
    if "faithful" in settings.parts:
        data, epochs = cx.load_fashion_mnist()[0].subset(slice(sized(None, 300))), {"plain": [], "faithful": []}
        for _ in range(sized(2, 1)):
            for name, options in (("plain", {"levels": []}), ("faithful", {"faithful": True})):
                history = cx.fit_cadnn(data, epochs=sized(5, 2), seed=settings.seed, **options).settings["history"]
                epochs[name] += [epoch["seconds"] for epoch in history[1:]]
        plain, faithful = (statistics.median(durations) for durations in epochs.values())
        results["epoch"] = {
            "plain_seconds": round(plain, 3),
            "faithful_seconds": round(faithful, 3),
            "ratio": round(faithful / plain, 3),
        }
    save("benchmark_overheads", settings, results)
