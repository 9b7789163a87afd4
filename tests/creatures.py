"""Creatures with a head and a tail, each red or green and anywhere in the picture, and networks of known habits."""

import csv

import numpy as np
from helpers import functional
from PIL import Image

import cadnn_xai as cx

SIDE, CELL = 32, 4
PARTS = ("head", "tail")
AXIOMS = "EquivalentClasses(:Fiery ObjectIntersectionOf(:RedHead :RedTail))"


def write_table(path, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def write_creatures(folder, count, seed, alike=False, tailless=0.0):
    """Heads are striped across and tails down. `alike` creatures are of one colour. Gives each part's centre."""
    folder.mkdir(exist_ok=True)
    rng, labels, points, centres = np.random.default_rng(seed), [], [], np.full((count, 2, 2), np.nan)
    for row in range(count):
        image, red = rng.integers(100, 120, (SIDE, SIDE, 3)), rng.random(2) < 0.6
        red[1] = red[0] if alike else red[1]
        while np.abs(np.subtract(*(cells := rng.integers(1, 7, (2, 2))))).max() < 4:
            pass
        for part, (x, y) in enumerate(CELL * cells[: 1 if rng.random() < tailless else 2]):
            patch = np.tile(np.array([200, 40, 40] if red[part] else [40, 200, 40]), (CELL, CELL, 1))
            patch.swapaxes(0, part)[::2, :, 2] = 250
            image[y : y + CELL, x : x + CELL], centres[row, part] = patch, (x + CELL / 2, y + CELL / 2)
            points.append([f"{seed}-{row}.png", PARTS[part], *centres[row, part]])
            mask = np.zeros((SIDE, SIDE), np.uint8)
            mask[y : y + CELL, x : x + CELL] = 255
            Image.fromarray(mask).save(folder / f"{seed}-{row}-{PARTS[part]}.png")
        Image.fromarray(image.astype(np.uint8)).save(folder / f"{seed}-{row}.png")
        labels.append([f"{seed}-{row}.png", *map(int, (*red, red.all())), f"{seed}-{row}-head.png"])
    (folder / "creatures.ofn").write_text(functional(AXIOMS))
    write_table(folder / "labels.csv", [["image", "RedHead", "RedTail", "Fiery", "head_mask"], *labels])
    write_table(folder / "parts.csv", [["image", "part", "x", "y"], *points])
    write_table(folder / "few.csv", [["image", "part", "x", "y"], *points[:40]])
    write_table(folder / "about.csv", [["concept", "parts"], ["RedHead", "head"], ["RedTail", "tail"]])
    return centres


def load(folder, parts="parts.csv", **options):
    places = {"parts": folder / parts, "concept_parts": folder / "about.csv"} if parts else {}
    return cx.load_dataset(folder / "labels.csv", ontology=folder / "creatures.ofn", **places | options)


class Eyes(cx.Classifier):
    """Each cell has its stripes and its colour. A `blind` one has, in every cell, the colour of the tail instead."""

    image_shape, layers = (SIDE, SIDE, 3), {"cells": (8, 8, 3), "parts": (2,)}

    def __init__(self, blind=False):
        self.blind = blind

    def run(self, images, layers=()):
        tiles = images.reshape(-1, 8, CELL, 8, CELL, 3) / 200
        blue = tiles[..., 2]
        across, down = (np.abs(np.diff(blue, axis=axis)).mean(axis=(2, 4)) for axis in (2, 4))
        red = (tiles[..., 0] - tiles[..., 1]).mean(axis=(2, 4))
        parts = np.stack([(red * (stripes > 0.7)).sum(axis=(1, 2)) for stripes in (across, down)], axis=1)
        if self.blind:
            red, parts = np.broadcast_to(parts[:, 1, None, None], red.shape), parts[:, [1, 1]]
        return self.finish("parts", parts), {"cells": np.stack([across, down, red], axis=3), "parts": parts}

    def finish(self, layer, activations):
        if layer == "cells":
            raise NotImplementedError
        return 8 * activations.sum(axis=1, keepdims=True) - 6
