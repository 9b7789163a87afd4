"""The CPU time of whole `check` processes, in forward passes of a ResNet-18 over the same images.

The images are small, to save time, so that what does not depend on their size weighs more than it would at 224 pixels.
They are trains, in a folder for each of two classes. One class is tinted and the network's head learns that, so that
the tests which follow up a suspect run too. A forward pass is timed on images that are in memory already, with the
network compiled as `check` has it. The time of `check` includes starting up, reading the files and writing the report.
"""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import cadnn_xai, flags, save, sized
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.explainer.plain import plain_explainer

CLASSES = ("TypeA", "not TypeA")


def tinted_trains(count: int, seed: int) -> cx.ConceptDataset:
    data = cx.make_trains(count, seed=seed, canvas=(32, 128)).select(classes=CLASSES, concepts=[])
    tint = data.class_labels[:, 0, None, None, None].astype(np.int16) * np.array([-14, 4, 18], np.int16)
    return data.replaced(images=np.clip(data.images + tint, 0, 255).astype(np.uint8))


def write(data: cx.ConceptDataset, folder: Path) -> None:
    for name in CLASSES:
        (folder / name).mkdir()
    for row, image in enumerate(data.images):
        Image.fromarray(image).save(folder / CLASSES[data.class_labels[row].argmax()] / f"{row}.png", compress_level=1)


if __name__ == "__main__":
    settings = flags(__doc__, backbone="hf://timm/resnet18.a1_in1k", counts=[3_000, 30_000], seed=0)
    train = tinted_trains(sized(1_000, 200), settings.seed)
    model = cx.fit_classifier(train, backbone=settings.backbone, stages=4, freeze=4, epochs=20, seed=settings.seed)
    explainer, results = plain_explainer(model, train)[0], {}
    explainer.predict(train.images)  # which compiles it
    for count in settings.counts:
        data = tinted_trains(count, settings.seed + 1)
        timed, started = data.images[:3_000], time.process_time()
        explainer.predict(timed)
        one_pass = (time.process_time() - started) * count / len(timed)
        with tempfile.TemporaryDirectory() as name:
            (photos := Path(name) / "photos").mkdir()
            write(data, photos)
            model.save(file := Path(name) / "model.keras")
            cost = cadnn_xai("check", file, "--data", photos, "-o", Path(name) / "review")
            first = json.loads((Path(name) / "review/results.json").read_text())["findings"][0]
        results[count] = cost | {"forward_pass_seconds": round(one_pass, 2), "first_finding": first["kind"]}
        save("benchmark_check_cost", settings, results)
