"""Figure 5: do the committed explainers' occlusion maps point at the wagons that make each concept true?

A map hits if its peak is inside such a wagon's box. Chance is the share of the picture that those boxes cover. A harder
baseline picks a random wagon. Images count where the concept is true and observed.
The paper's protocol is --images 100 --repetitions 1, judged by eye.
"""

import numpy as np
import trains
from common import FIGURES, flags, over_seeds, save

import cadnn_xai as cx
from cadnn_xai.explainer.occlusion import occlusion_map
from cadnn_xai.io.pictures import heat_picture
from cadnn_xai.report.figures import panels

PATCH, STRIDE, GREY = 24, 8, 128
SHOWN = {"TypeA": "has some ReinforcedCar", "TypeB": "FreightTrain", "TypeC": "has some LongWagon"}


def mask(boxes: list, shape: tuple) -> np.ndarray:
    rows, columns = np.indices(shape) + 0.5
    return np.any(
        [
            (left <= columns) & (columns <= right) & (top <= rows) & (rows <= bottom)
            for left, top, right, bottom in boxes
        ],
        0,
    )


def under_grey(explainer: cx.Explainer, image: np.ndarray, patch: int, stride: int) -> np.ndarray:
    """The paper's maps: how far each concept's probability falls under a grey square."""
    return occlusion_map(lambda sweep: explainer.predict(sweep)["concepts"], image, patch, stride, GREY)


def run(explainer: cx.Explainer, seed: int, examples: dict) -> dict:
    data = cx.make_trains(settings.images, seed=100 + seed)
    maps = np.stack([under_grey(explainer, image, PATCH, STRIDE) for image in data.images])
    counted = (data.labels(explainer.concepts) == 1) & (explainer.predict(data.images)["concepts"] >= 0.5)
    scores = []
    for row, column in np.argwhere(counted):
        concept, heat = explainer.concepts[column], maps[row, column]
        boxes, wagons = data.boxes(row, concept), data.boxes(row)
        inside = mask(boxes, heat.shape)
        scores.append((inside.flat[heat.argmax()], inside.mean(), len(boxes) / len(wagons)))
        if len(boxes) < len(wagons):
            examples.setdefault(concept, (data.images[row], heat, boxes))
    hit, chance, wagon = np.array(scores).T
    return {
        "maps": len(hit),
        "hit": hit.mean(),
        "chance": chance.mean(),
        "random wagon": wagon.mean(),
        "hit where some wagon is wrong": hit[wagon < 1].mean(),
        "random wagon where some is wrong": wagon[wagon < 1].mean(),
    }


if __name__ == "__main__":
    settings = flags(__doc__, images=60, repetitions=3)
    figure, axes = panels(3, width=6, height=1.9, columns=1)
    results = {}
    for axis, (name, concept) in zip(axes, SHOWN.items(), strict=True):
        explainer, examples = cx.Explainer.load(trains.model_folder(name)), {}
        results[name] = over_seeds(settings.repetitions, lambda seed, e=explainer, x=examples: run(e, seed, x))
        image, heat, boxes = examples[concept]
        axis.imshow(heat_picture(image, heat))
        for left, top, right, bottom in boxes:
            axis.plot([left, right, right, left, left], [top, top, bottom, bottom, top], "k--", linewidth=0.8)
        axis.set_title(f"Network {name[-1]}: {concept}", fontsize=10)
        axis.set_axis_off()
    figure.savefig(FIGURES / "occlusion.png", dpi=100)
    save("mapping_occlusion", settings, results)
