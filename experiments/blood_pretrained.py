"""Fine-tune a pretrained ResNet on the blood cells: a faithful CADNN for each seed, and one post-hoc explainer.

Explainers are kept in --work, and a run that is cut off goes on. While choosing settings, give --parts validation.
"""

import time

import numpy as np
from blood_cells import CLASS_COLUMN, blood_flags, macro_f1, table
from common import save

import cadnn_xai as cx
from cadnn_xai.audit.interventions import follow_rate
from cadnn_xai.audit.sample import Sample
from cadnn_xai.data.drafting.draft import draft_ontology
from cadnn_xai.data.sources import Source

RECIPE = {
    "backbone": "hf://timm/resnet18.a1_in1k",
    "stages": 3,
    "freeze": 1,
    "crop": 0.75,
    "augment": ["mirror", "turn", "shift"],
    "balance": 0.5,
    "epochs": 6,
    "batch_size": 32,
}


def fitted(method: str, seed: int) -> cx.Explainer:
    folder = work / f"{method}-{seed}"
    if not folder.is_dir():
        options = {name: getattr(settings, name) for name in RECIPE}
        options |= {"validation": validation, "seed": seed, "checkpoints": work / "checkpoints"}
        started = time.process_time()
        if method == "post-hoc":
            explainer = cx.fit_mappings(cx.fit_classifier(train, **options), train, validation=validation, seed=seed)
        else:
            explainer = cx.fit_cadnn(train, faithful=True, **options)
        folder.with_suffix(".seconds").write_text(f"{time.process_time() - started:.0f}")
        explainer.save(folder)
    return cx.Explainer.load(folder)


def scored(explainer: cx.Explainer, part: cx.ConceptDataset, seed: int) -> dict:
    sample = Sample.of(explainer, part)
    attributes = macro_f1(explainer.concepts, sample.concept_labels, sample.outputs["concepts"])
    follows = follow_rate(explainer, sample, seed) if explainer.network.levels else None
    return {
        "macro_f1": np.mean(list(attributes.values())),
        "class_accuracy": sample.right.mean(),
        "follow_rate": follows and follows["value"],
        "justified": np.mean([found.status == "justified" for found in explainer.justifier.explain(sample.outputs)]),
        "attributes": attributes,
    }


settings, data, work = blood_flags(
    __doc__,
    image_size=128,
    seeds=[0, 1, 2],
    methods=["cadnn-faithful", "post-hoc"],
    parts=["validation", "test"],
    **RECIPE,
)
if not (ontology := work / "blood.ttl").is_file():
    draft_ontology(table(data, "train"), class_column=CLASS_COLUMN, output=ontology)
train, validation, test = Source(
    str(table(data, "train")),
    validation=table(data, "val"),
    test=table(data, "test"),
    ontology=ontology,
    class_column=CLASS_COLUMN,
    image_shape=(settings.image_size, settings.image_size),
).parts()
parts = {"validation": validation, "test": test}
results: dict[str, list[dict]] = {}
for method in settings.methods:
    for seed in settings.seeds[: 1 if method == "post-hoc" else None]:
        explainer = fitted(method, seed)
        run = {"seed": seed, "cpu_seconds": int((work / f"{method}-{seed}.seconds").read_text())}
        run |= {name: scored(explainer, parts[name], seed) for name in settings.parts}
        print(method, run, flush=True)
        results.setdefault(method, []).append(run)
        save("blood_pretrained", settings, results)
