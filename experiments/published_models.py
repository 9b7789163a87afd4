"""Take published ImageNet classifiers from their names to explanations, an audit and an export, on three birds.

Each model's class scores are compared with those of Transformers, which reads the same files with its own processor.
"""

import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import transformers
from birds import bird_tables
from common import WORK, flags, resumed, save
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.logic.names import loosely

COMPARED = 24


def own_scores(name: str, files: list[str], classes: tuple[str, ...]) -> np.ndarray:
    place = name.removeprefix("hf://")
    model = transformers.AutoModelForImageClassification.from_pretrained(place)
    pictures = [Image.open(file).convert("RGB") for file in files]
    with torch.no_grad():
        logits = model(**transformers.AutoImageProcessor.from_pretrained(place)(pictures, return_tensors="pt")).logits
    columns = {loosely(label.split(",")[0]): column for column, label in model.config.id2label.items()}
    return logits.numpy()[:, [columns[loosely(bird)] for bird in classes]]


def measured(name: str, train: cx.ConceptDataset, test: cx.ConceptDataset, audited: int, seed: int) -> dict[str, Any]:
    started, folder = time.process_time(), WORK / "published" / Path(name).name
    cx.fit_mappings(name, train, seed=seed).save(folder / "explainer", force=True)
    mapped, explainer = time.process_time(), cx.Explainer.load(folder / "explainer")
    audit = cx.evaluate(explainer, test.at_most(audited, seed), seed=seed)
    finished, files = time.process_time(), test.at_most(COMPARED, seed).files.tolist()
    session = onnxruntime.InferenceSession(explainer.export(folder / "export.onnx", force=True))
    (served,) = session.run(["classes"], {"images": explainer.pixels(files).astype(np.float32)})
    expected = own_scores(name, files, explainer.classes)
    return {
        "gap": float(np.abs(explainer.predict(files)["classes"] - expected).max()),
        "export_gap": float(np.abs(served - expected).max()),
        "example": str(explainer.explain(files[:1])[0]),
        "map_cpu_seconds": round(mapped - started),
        "audit_cpu_seconds": round(finished - mapped),
        "justified": audit["statuses"]["justified"],
        "findings": [f"{finding['level']}: {finding['text']}" for finding in audit["findings"]],
        **{key: audit[key] for key in ("trust", "class_accuracy", "concept_balanced_accuracy", "tested_layer")},
    }


if __name__ == "__main__":
    models = ["hf://microsoft/resnet-50", "hf://google/vit-base-patch16-224"]
    settings = flags(__doc__, data="data/birds", models=models, audited=60, seed=0)
    tables = bird_tables(Path(vars(settings).pop("data")), WORK / "birds")
    train, test = (
        cx.load_dataset(table, ontology=WORK / "birds/ontology.owl", class_column="bird") for table in tables
    )
    results = resumed("published_models", settings)
    for name in settings.models:
        if name not in results:
            results[name] = measured(name, train, test, settings.audited, settings.seed)
            save("published_models", settings, results)
