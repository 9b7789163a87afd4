"""What maps cost: explaining with concepts read at their places, against the same method on the whole picture.

Both give each answer as JSON. "With cards" also draws each image's card with its maps, and "by occlusion" makes the
maps of the explainer that has none of its own. Medians of CPU time, in turns.
"""

import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measuring import flags, save, sized

import cadnn_xai as cx
from cadnn_xai.audit.exhibits.gallery import gallery

from places import activations_kept  # isort: skip
from places_birds import loaded, with_points_on  # isort: skip
from trains import main_network  # isort: skip


def milliseconds(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return 1000 * (time.process_time() - started)


def timed(whole: cx.Explainer, located: cx.Explainer, images: np.ndarray) -> dict[str, float]:
    """Each round has images of its own, so that nothing is remembered."""

    def answers(explainer: cx.Explainer, batch: np.ndarray, cards: bool = False) -> None:
        explanations = explainer.explain(batch)
        json.dumps([explanation.to_dict() for explanation in explanations])
        if cards:
            gallery(explainer, batch, explanations, [Path(f"{row}.png") for row in range(len(batch))], {})

    jobs = {
        "without maps": lambda batch: answers(whole, batch),
        "with maps": lambda batch: answers(located, batch),
        "with cards": lambda batch: answers(located, batch, cards=True),
    }
    batches = iter(np.array_split(images, len(jobs) * (1 + settings.rounds)))
    rounds = [
        {name: milliseconds(lambda: job(batch)) / len(batch) for (name, job), batch in zip(jobs.items(), batches)}  # noqa: B023, B905
        for _ in range(1 + settings.rounds)
    ]
    times = {name: statistics.median(one[name] for one in rounds[1:]) for name in jobs}
    return times | {"by occlusion": milliseconds(lambda: whole.occlude(images[:1]))}


if __name__ == "__main__":
    settings = flags(__doc__, data="data/birds", backbone="hf://facebook/dinov2-small", size=168, images=16, rounds=3)
    count, results = 3 * (1 + settings.rounds) * settings.images, {}
    train, test = loaded(Path(vars(settings).pop("data")), settings.size)
    with activations_kept():
        options = {"faithful": True, "backbone": settings.backbone, "epochs": sized(None, 1)}
        fitted = [cx.fit_cadnn(with_points_on(train, 20, 0), located=located, **options) for located in (False, True)]
    results["birds"] = timed(*fitted, test.at_most(count, 0).images[:])
    train = cx.make_trains(sized(1_000, 150), seed=20).select(classes=["TypeC"])
    fitted = [cx.fit_mappings(main_network("TypeC"), train, located=located) for located in (False, True)]
    results["trains"] = timed(*fitted, cx.make_trains(sized(10, 1) * count, seed=21).images[:])
    save("benchmark_place_maps", settings, results)
