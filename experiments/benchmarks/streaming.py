"""What explaining many images costs: against the bare network, as a folder grows, and by stage.

`overhead` records wall time only on an idle machine. The other parts record CPU time, on one thread.
For the stages, --photographs and --photograph-explainer add an explainer of your own and a folder of its images.
"""

import json
import os
import pickle
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measuring import cadnn_xai, flags, save, sized
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.backends.batching import batch_size_for
from cadnn_xai.cli import configure_tensorflow
from cadnn_xai.data.readers.images import read_image, walk_images, with_contents

JOINT = {"reading": "joint", "reasons": 3}  # as a new explainer answers
JOINT_FLAGS = ("--reading", "joint", "--reasons", 3)


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    result = job()
    return time.process_time() - started, result


def against_bare(folder: str, trains: np.ndarray) -> dict[str, Any]:
    """They take turns on 2,000 trains at a time, so that a noisy machine slows them alike.

    `network` adds the concepts to `folded`, and `scores` adds the test for unfamiliar images too.
    """
    import keras
    import tensorflow as tf

    from cadnn_xai.backends.keras.graphs import on_images, with_fixed_weights

    model, size = keras.saving.load_model(f"{folder}/classifier.keras"), batch_size_for(trains.shape[1:])
    run, explainer = partial(model, training=False), cx.Explainer.load(folder)
    bare, folded = (on_images(function, trains.shape[1:]) for function in (run, with_fixed_weights(run, [model])))
    for graph in (bare, folded):
        graph(tf.zeros((size, *trains.shape[1:])))
    explainer.predict(trains[:size])  # the reasoner stays cold
    wall: Counter[str] = Counter()
    cpu: Counter[str] = Counter()
    for part in np.array_split(trains, max(1, len(trains) // 2_000)):
        pixels = [part[n : n + size] for n in range(0, len(part), size)]
        batches = [tf.constant(batch, tf.float32) for batch in pixels]
        jobs = {
            "bare": (bare(batch).numpy() for batch in batches),
            "folded": (folded(batch).numpy() for batch in batches),
            "network": map(explainer.network.outputs, pixels),
            "scores": map(explainer.predict, pixels),
            "threshold": explainer.stream(part, reading="threshold", reasons="all"),
            "joint": explainer.stream(part, **JOINT),
        }
        for name, job in jobs.items():
            started = time.perf_counter()
            cpu[name] += timed(partial(deque, job, 0))[0]
            wall[name] += time.perf_counter() - started
    return {"wall": wall, "cpu": cpu}


def write_pngs(images: Any, folder: Path) -> Path:
    folder.mkdir()
    for number, pixels in enumerate(images):
        Image.fromarray(pixels.squeeze()).save(folder / f"{number}.png", compress_level=1)
    return folder


def garments(count: int, seed: int) -> Any:
    """The bundled sample, each shifted by up to two pixels, so that few images repeat."""
    rng, images = np.random.default_rng(seed), cx.load_fashion_mnist()[0].images
    return (np.roll(images[n % len(images)], rng.integers(-2, 3, 2), (0, 1)) for n in range(count))


def by_stage(folder: str, images: Path, count: int) -> dict[str, float]:
    """Milliseconds an image. `sending` and `receiving` are what the caller's machine does for Ray."""
    explainer = cx.Explainer.load(folder)
    paths = list(walk_images([images]))
    paths = paths[:: max(1, len(paths) // count)][:count]
    list(explainer.stream(paths[:1], **JOINT))
    seconds = {}
    seconds["decoding"], pixels = timed(
        lambda: [read_image(p, explainer.image_shape, explainer.provenance.resize) for p in paths]
    )
    seconds["network"], scores = timed(lambda: explainer.predict(np.stack(pixels)))
    seconds["reasoning"], answers = timed(lambda: explainer.justifier.explain(scores, **JOINT))
    seconds["sending"], _ = timed(lambda: pickle.dumps(with_contents(zip(paths, paths, strict=True))))
    sent = pickle.dumps(answers)
    seconds["receiving"], lines = timed(lambda: [json.dumps(answer.to_dict()) for answer in pickle.loads(sent)])
    sizes = {"file_bytes": sum(map(os.path.getsize, paths)), "answer_bytes": sum(map(len, lines))}
    return {name: 1_000 * total / len(paths) for name, total in seconds.items()} | {
        name: total / len(paths) for name, total in sizes.items()
    }


if __name__ == "__main__":
    settings = flags(
        __doc__,
        part="overhead",
        trains="models/trains-b",
        garments="models/fashion-cadnn-faithful",
        rounds=5,
        counts=[20_000, 200_000],
        photographs="",
        photograph_explainer="",
        seed=0,
    )
    configure_tensorflow()
    results: dict[Any, Any] = {}
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        if settings.part == "overhead":
            idle = os.getloadavg()[0] < 1.5
            trains = cx.make_trains(sized(10_000, 60), seed=settings.seed).images
            rounds = [against_bare(settings.trains, trains) for _ in range(settings.rounds)]
            clocks = ("wall", "cpu") if idle else ("cpu",)  # among other work, wall time says nothing
            results = {clock: [times[clock] for times in rounds] for clock in clocks}
        elif settings.part == "growth":
            originals = list(write_pngs(garments(sized(5_000, 30), settings.seed), work / "originals").iterdir())
            for count in settings.counts:
                (images := work / str(count)).mkdir()
                for number in range(count):
                    os.link(originals[number % len(originals)], images / f"{number}.png")
                results[count] = cadnn_xai("explain", settings.garments, images, *JOINT_FLAGS, "--json")
        elif settings.part == "stages":
            count = sized(1_000, 20)
            trains = cx.make_trains(count, seed=settings.seed).images
            results["garments"] = by_stage(
                settings.garments, write_pngs(garments(count, settings.seed), work / "g"), count
            )
            results["trains"] = by_stage(settings.trains, write_pngs(trains, work / "t"), count)
            if settings.photographs:
                results["photographs"] = by_stage(settings.photograph_explainer, Path(settings.photographs), 400)
        else:
            raise SystemExit("--part is overhead, growth or stages")
    save(f"benchmark_streaming_{settings.part}", settings, results)
