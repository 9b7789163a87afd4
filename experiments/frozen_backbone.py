"""A CADNN on a frozen published backbone, against one trained from nothing, with a few hundred images."""

import time
from functools import partial
from pathlib import Path

from birds import bird_tables, first_species
from blood_cells import CLASS_COLUMN, table
from common import WORK, balanced_accuracy, flags, over_seeds, save

import cadnn_xai as cx
from cadnn_xai.data.readers.rereading import read_again

SHAPE_FROM_NOTHING = (64, 64, 3)


def loaded(tables: tuple[Path, Path], column: str, ontology: Path) -> list[cx.ConceptDataset]:
    cx.draft_ontology(tables[0], class_column=column, output=ontology, force=True)
    return [cx.load_dataset(path, ontology=ontology, class_column=column) for path in tables]


def run(whole: cx.ConceptDataset, test: cx.ConceptDataset, backbone: str | None, seed: int) -> dict[str, float]:
    train, started = whole.at_most(settings.images, seed), time.process_time()
    if backbone is None:
        train = read_again(train, SHAPE_FROM_NOTHING, "antialiased")
    explainer = cx.fit_cadnn(train, backbone=backbone, faithful=True, seed=seed)
    seconds, scores = time.process_time() - started, explainer.predict(test.files.tolist())
    columns = zip(scores["concepts"].T, test.labels(explainer.concepts).T, strict=True)
    concepts = [balanced_accuracy(seen, labels) for seen, labels in columns if len(set(labels)) > 1]
    return {
        "class_accuracy": float((scores.predicted == test.labels(explainer.classes)).all(axis=1).mean()),
        "concept_balanced_accuracy": sum(concepts) / len(concepts),
        "follow_rate": explainer.justifier.evidence["follow_rate"],
        "cpu_seconds": seconds,
    }


if __name__ == "__main__":
    settings = flags(
        __doc__, cells="data/blood-cells", birds="data/birds", backbone="hf://facebook/dinov2-small",
        images=300, scored=300, species=10, seeds=2,
    )  # fmt: skip
    (cells, birds), work, results = (Path(vars(settings).pop(name)) for name in ("cells", "birds")), WORK / "frozen", {}
    for name, tables, column in (
        ("birds", bird_tables(birds, work, *first_species(birds, settings.species)), "bird"),
        ("blood cells", (table(cells, "train"), table(cells, "test")), CLASS_COLUMN),
    ):
        whole, test = loaded(tables, column, work / f"{column}.ttl")
        for kind, backbone in (("frozen", settings.backbone), ("from nothing", None)):
            one_seed = partial(run, whole, test.at_most(settings.scored, 0), backbone)
            results[f"{name}, {kind}"] = over_seeds(settings.seeds, one_seed)
            save("frozen_backbone", settings, results)
