"""Which occlusion maps point at the object? Each fill is scored on trains and on garments.

A map counts where its concept is true and observed. Its score is the share of its weight, in either direction, that
lies on the object: the boxes of the wagons that make the concept true, or the garment's own pixels. It hits if its peak
does. Two controls never ask the network: an even map, and the pixels that differ from the background.
The report's fill is chosen on the `choosing` images. The `held` ones played no part in that.
"""

import numpy as np
import trains
from common import ROOT, flags, resumed, save
from mapping_occlusion import GREY, mask, under_grey
from scipy import ndimage

import cadnn_xai as cx
from cadnn_xai.estimates import share
from cadnn_xai.explainer.occlusion import (
    all_log_odds,
    background,
    changed_by,
    occlusion_map,
    patch_and_stride,
    sharpened,
)

BEFORE = "probability, grey"
FILLS = {
    "grey": lambda image, typical: GREY,
    "blur": lambda image, typical: ndimage.gaussian_filter(image, np.sqrt(image[..., 0].size) / 8, axes=(0, 1)),
    "median image": lambda image, typical: typical,
    "median of the row": lambda image, typical: np.median(image, axis=1, keepdims=True),
    "median of the edge": lambda image, typical: background(image),
}
CHOSEN = {"background": FILLS["median of the edge"]}


def log_odds_maps(explainer: cx.Explainer, image: np.ndarray, fill: np.ndarray) -> np.ndarray:
    sizes = patch_and_stride(image.shape, None, None)
    maps = occlusion_map(lambda sweep: all_log_odds(explainer.predict(sweep)), image, *sizes, fill)
    return maps[len(explainer.classes) :]


def scored(cases: list, fills: dict) -> dict:
    """`cases` has explainers, each with its images and a function from a row and a concept to the object's pixels."""
    measures: dict[str, list] = {}
    for number, (explainer, data, inside) in enumerate(cases):
        counted = (data.labels(explainer.concepts) == 1) & explainer.predict(data.images).thresholded
        typical = np.median(data.images, axis=0)
        for row in np.flatnonzero(counted.any(axis=1)):
            image = data.images[row]
            patch = round(np.sqrt(image[..., 0].size) / 4)
            maps = {BEFORE: under_grey(explainer, image, patch, patch // 3)}
            maps[f"{BEFORE}, squared"] = sharpened(maps[BEFORE])
            for name, control in (
                ("even", np.ones(image.shape[:2])),
                ("changed", changed_by(background(image), image)),
            ):
                maps[name] = np.broadcast_to(control, maps[BEFORE].shape)
            for name, filling in fills.items():
                fill = filling(image, typical)
                heats = log_odds_maps(explainer, image, fill)
                maps[f"log odds, {name}"] = heats
                maps[f"log odds, {name}, changed"] = sharpened(heats) * changed_by(fill, image)
            for column in np.flatnonzero(counted[row]):
                on_object = inside(data, row, explainer.concepts[column])
                for name, heats in maps.items():
                    weight, hit = np.abs(heats[column]), on_object[heats[column] == heats[column].max()].mean()
                    mass = weight[on_object].sum() / weight.sum() if weight.any() else 0
                    measures.setdefault(name, []).append((mass, hit, number * len(data) + row))
    columns = {name: np.array(rows, float).T for name, rows in measures.items()}
    return {
        name: {"maps": len(mass), "weight": share(mass, images), "hit": share(hit, images)}
        for name, (mass, hit, images) in columns.items()
    }


def on_wagons(data: cx.ConceptDataset, row: int, concept: str) -> np.ndarray:
    return mask(data.boxes(row, concept), data.images.shape[1:3])


def on_garment(data: cx.ConceptDataset, row: int, concept: str) -> np.ndarray:
    return data.images[row, ..., 0] > 0


if __name__ == "__main__":
    settings = flags(__doc__, trains=[5, 15], garments=[20, 60], seed=0)
    networks = [cx.Explainer.load(trains.model_folder(name)) for name in ("TypeA", "TypeB", "TypeC")]
    dresser, results = cx.Explainer.load(ROOT / "models/fashion-cadnn-faithful"), resumed("report_maps", settings)
    for index, (part, fills) in list(enumerate({"choosing": FILLS, "held": CHOSEN}.items()))[len(results) :]:
        drawn = [
            cx.make_trains(settings.trains[index], seed=200 + 10 * settings.seed + 3 * index + n) for n in range(3)
        ]
        garments = cx.load_fashion_mnist()[index].at_most(settings.garments[index], settings.seed)
        results[part] = {
            "trains": scored([(*pair, on_wagons) for pair in zip(networks, drawn, strict=True)], fills),
            "garments": scored([(dresser, garments, on_garment)], fills),
        }
        save("report_maps", settings, results)
