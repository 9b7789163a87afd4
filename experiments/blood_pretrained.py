"""Fine-tune a pretrained ResNet on the blood cells: a faithful CADNN for each seed, and one post-hoc explainer.

Explainers are kept in --work, and a run that is cut off goes on; the result then records the last part's minutes
alone. It is named after the first seed, so machines can share the seeds out. While choosing settings, give --parts
validation. The post-hoc explainer has the first seed, and its classifier the same recipe, but for --classifier-epochs.
"""

import csv

import numpy as np
from blood_cells import blood_flags, blood_parts, macro_f1, table
from common import save
from scoring import main_figures
from sklearn.metrics import f1_score

import cadnn_xai as cx
from cadnn_xai.causes.sample import Sample

RECIPE = {
    "backbone": "hf://timm/resnet18.a1_in1k",
    "stages": 3,
    "freeze": 1,
    "crop": 0.75,
    "augment": ["mirror", "turn", "shift"],
    "balance": 0.5,
    "epochs": 10,
    "batch_size": 32,
}


def fitted(method: str, seed: int) -> cx.Explainer:
    folder = work / f"{method}-{seed}"
    if not folder.is_dir():
        options = {name: getattr(settings, name) for name in RECIPE}
        options |= {"validation": validation, "seed": seed, "checkpoints": work / "checkpoints"}
        if method == "post-hoc":
            classifier = cx.fit_classifier(train, **options | {"epochs": settings.classifier_epochs})
            explainer = cx.fit_mappings(classifier, train, validation=validation, risk=None, seed=seed)
        else:
            explainer = cx.fit_cadnn(train, faithful=True, risk=None, **options)
        explainer.save(folder)
    return cx.Explainer.load(folder)


def scored(explainer: cx.Explainer, part: cx.ConceptDataset, seed: int) -> dict:
    """The audit's macro-F1 is of the joint reading. Published figures take each attribute's best value apart."""
    sample = Sample.of(explainer, part)
    figures = main_figures(explainer, sample, seed)
    read, apart = (
        macro_f1(explainer.concepts, sample.concept_labels, values)
        for values in (sample.observed, sample.outputs["concepts"])
    )
    if not all(np.isclose(figures["macro_f1"][name], value, atol=1e-5) for name, value in read.items()):
        raise SystemExit(f"The audit's macro-F1 is {figures['macro_f1']}, but scikit-learn's is {read}.")
    return figures | {"macro_f1_apart": np.mean(list(apart.values()))}


def agreement() -> dict:
    """The macro-F1 of the second published labelling, scored against the first."""

    def rows(path: object) -> dict[str, dict[str, str]]:
        with open(str(path), encoding="utf-8") as file:
            return {row["img_name"]: row for row in csv.DictReader(file)}

    first = {name: row for split in ("train", "val", "test") for name, row in rows(table(data, split)).items()}
    second = rows(data / "pbc_attr_reannotations.csv")
    headings = dict.fromkeys(name.partition(": ")[0] for name in train.concepts)
    scores = {
        heading: f1_score(
            *([labelling[name][heading] for name in second] for labelling in (first, second)), average="macro"
        )
        for heading in headings
    }
    return {"cells": len(second), "macro_f1": scores}


settings, data, work = blood_flags(
    __doc__,
    image_size=128,
    seeds=[0, 1, 2],
    methods=["cadnn-faithful", "post-hoc"],
    parts=["validation", "test"],
    classifier_epochs=3,
    **RECIPE,
)
train, validation, test = blood_parts(data, work, settings.image_size)
parts = {"validation": validation, "test": test}
results: dict = {"second_labelling": agreement()}
for method in settings.methods:
    for seed in settings.seeds[: 1 if method == "post-hoc" else None]:
        explainer = fitted(method, seed)
        run = {"seed": seed, **{name: scored(explainer, parts[name], seed) for name in settings.parts}}
        print(method, run, flush=True)
        results.setdefault(method, []).append(run)
        save(f"blood_pretrained_{settings.seeds[0]}", settings, results)
