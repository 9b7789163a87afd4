"""Write a built-in data set as the files that a user would bring."""

import json
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from ...io.progress import track
from ...io.written_tables import write_table
from ..dataset import ConceptDataset
from .trains.generator import Trains


def write_dataset(data: ConceptDataset, folder: Path) -> None:
    (folder / "images").mkdir()
    shutil.copyfile(data.ontology.source, folder / "ontology.owl")
    names = [f"images/{index:0{len(str(len(data)))}}.png" for index in range(len(data))]
    for index, name in enumerate(track(names, "Writing images")):
        pixels = data.images[index]
        Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(folder / name, compress_level=1)
    labels = np.hstack([data.class_labels, data.concept_labels]).astype(int).tolist()
    rows = ([name, *row] for name, row in zip(names, labels, strict=True))
    write_table(folder / "labels.csv", [["image", *data.classes, *data.concepts], *rows])
    if isinstance(data, Trains):
        with (folder / "boxes.jsonl").open("w", encoding="utf-8") as file:
            for index, name in enumerate(names):
                boxes = {concept: np.round(data.boxes(index, concept), 1).tolist() for concept in data.concepts}
                wagons = np.round(data.boxes(index), 1).tolist()
                file.write(json.dumps({"image": name, "wagons": wagons, "concepts": boxes}) + "\n")
