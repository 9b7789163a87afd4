"""Plant a fault on one class, in training and test images alike. What does `check` say first, and does a repair help?

Also: honest twins, honest networks shown faults that they never learnt, drawn marks, callipers on ultrasound scans, and
potato leaves as they are. --data holds the folders blood-cells, ultrasound and potato-leaves, with their images zipped.
Training needs PyTorch.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import WORK, flags, resumed, save
from planted import DESIGNED_ON, HELD_OUT, MARKS, Run
from planted_networks import Bench, Frozen, as_dataset

import cadnn_xai as cx

BLOOD, TWINS = "blood-cells", 5
AS_TRAINED: dict[str, Any] = {"preprocessing": "none", "class_scores": "softmax-logits"}
LEARNT = 0.3  # the share of the class that is lost on clean images
REPAIRED = "tint", "blur", "JPEG", "sharpening", "contrast", "border", "few colours", "haze", "ring anywhere"


def plan() -> Iterator[tuple[str, Run, Run]]:
    """Each run's group, the network, and the data that it is shown. The faults take the seeds in turn."""
    twins = [Run(BLOOD, None, 1 + number) for number in range(TWINS)]
    for repeat in range(TWINS):
        for number, fault in enumerate((*DESIGNED_ON, *HELD_OUT)):
            twin = twins[(number + 2 * repeat) % TWINS]
            yield "honest", twin, twin
            yield "spread", *[twin._replace(fault=fault)] * 2
            if number % 2 == repeat:
                yield "never learnt", twin, twin._replace(fault=fault)
        yield "potato leaves", *[Run("potato-leaves", None, 1 + repeat)] * 2
        yield "callipers", *[Run("ultrasound", "callipers", 1 + repeat)] * 2
        yield "honest scans", *[Run("ultrasound", None, 1 + repeat)] * 2
        for number, mark in enumerate(MARKS):
            yield "mark", *[twins[(number + repeat) % TWINS]._replace(fault=mark)] * 2


def right(model: Any, run: Run) -> np.ndarray:
    part = bench.part(run, "test")
    scores = model.predict(part.images, 256, verbose=0)
    return np.asarray(scores.argmax(axis=1) == part.labels)


def repaired(model: Any, run: Run, suspect: Any) -> float:
    """The accuracy on clean images."""
    train, clean = as_dataset(bench.part(run, "train")), as_dataset(bench.part(run._replace(fault=None), "test"))
    return cx.repair_classifier(model, train, [suspect], test=clean, **AS_TRAINED)[1]["test"]["after"]["value"]


def outcome(group: str, run: Run, shown: Run, repair: bool) -> dict[str, Any]:
    model, part = bench.model(run), bench.part(shown, "test")
    checked = cx.check(model, as_dataset(part), **AS_TRAINED)
    findings = [
        {key: finding[key] for key in ("kind", "level", "class", "text")}
        for finding in checked["findings"]
        if finding["level"] in ("serious", "look first") or finding["kind"] == "giveaway"
    ]
    as_shown, clean = right(model, shown), right(model, shown._replace(fault=None))
    result = {"group": group, "fault": shown.fault, "seed": run.seed, "trained_on": bench.weights(run)[1]}
    result |= {"findings": findings, "accuracy": as_shown.mean(), "clean_accuracy": clean.mean()}
    if shown.fault:
        name, members = part.classes[shown.column], part.labels == shown.column
        drop = as_shown[members].mean() - clean[members].mean()
        result |= {"class": name, "clean_recall": clean[members].mean(), "drop": drop, "learnt": drop >= LEARNT}
        suspects = [s for s in (*checked["spread"], *checked["patches"]) if s["class"] == name and s["level"] != "note"]
        if repair and result["learnt"] and suspects:
            result["fine-tuned"] = repaired(model, run, suspects[0])
            if group == "spread":
                result["refitted"] = repaired(Frozen(model), run, suspects[0])
    return result


if __name__ == "__main__":
    settings = flags(
        __doc__, data="data", work=str(WORK / "planted"), runs=39, images=3_000, test_images=1_500, steps=400
    )
    folder, work = (Path(vars(settings).pop(name)) for name in ("data", "work"))
    runs = vars(settings).pop("runs")  # so that a finished result can be extended
    work.mkdir(parents=True, exist_ok=True)
    bench = Bench(folder, work, settings.images, settings.test_images, settings.steps)
    results = resumed("planted_faults", settings) or []
    for group, run, shown in list(dict.fromkeys(plan()))[len(results) : runs]:
        is_first = not any("fine-tuned" in earlier for earlier in results if earlier["fault"] == run.fault)
        results.append(outcome(group, run, shown, run.fault in REPAIRED and is_first))
        save("planted_faults", settings, results)
