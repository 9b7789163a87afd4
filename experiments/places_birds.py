"""Birds on a frozen backbone, with part points on none, 20 or 200 training images, against a plain classifier.

The test images' points are used only to score. `--scored validation` leaves them alone, and holds out a quarter of the
training images: the head was designed on those.
"""

import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from common import WORK, flags, save, sized
from places import activations_kept, grid_of, place_measures
from sklearn.linear_model import LogisticRegression

import cadnn_xai as cx
from cadnn_xai.audit.evaluate import subject_of
from cadnn_xai.backends.batching import in_batches
from cadnn_xai.backends.opening.settling import Opened
from cadnn_xai.causes.interventions import follow_rate
from cadnn_xai.estimates import share

FOLDER = WORK / "places-birds"


def loaded(data: Path, size: int) -> list[cx.ConceptDataset]:
    """With every image's points."""
    if not FOLDER.is_dir():
        with zipfile.ZipFile(data / "images.zip") as images:
            images.extractall(FOLDER / "images")
    cx.draft_ontology(data / "species.csv", class_column="species", output=FOLDER / "birds.ttl", force=True)
    options = {"ontology": FOLDER / "birds.ttl", "class_column": "species", "images": FOLDER / "images"}
    options |= {"parts": data / "parts.csv", "concept_parts": data / "attribute-parts.csv", "resize": "bicubic"}
    options |= {"image_shape": (size, size)}
    sets = [cx.load_dataset(data / "species.csv", split=split, **options) for split in ("train", "test")]
    return [part.at_most(sized(len(part), toy), 0) for part, toy in zip(sets, (200, 40), strict=True)]


def with_points_on(train: cx.ConceptDataset, count: int, seed: int) -> cx.ConceptDataset:
    is_kept = np.random.default_rng(seed).permutation(len(train)) < count
    return train.replaced(marked=np.where(is_kept, train.marked, None))


def scored(explainer: cx.Explainer, test: cx.ConceptDataset, places: bool) -> dict[str, Any]:
    subject = subject_of(explainer, test, None)
    sample = subject.held_out.sample
    results = {"class_accuracy": share(sample.right, sample.clusters)}
    if explainer.concepts:
        results["follow_rate"] = follow_rate(explainer, sample, 0)
    if explainer.concepts and places:
        results |= place_measures(subject)
        results["verdicts"] = Counter(test["verdict"] for test in results.pop("concepts").values() if test)
    return results


def on_class_token(plain: cx.Explainer, train: cx.ConceptDataset, test: cx.ConceptDataset) -> dict[str, Any]:
    """A second plain classifier, in case ours is the weaker. The features are the class token, then the mean token."""
    fitted, tested = (
        np.hsplit(in_batches(plain.network.outputs, part.images)["features"], 2)[0] for part in (train, test)
    )
    model = LogisticRegression(C=0.1, max_iter=300).fit(fitted / fitted.std(axis=0), train.class_labels.argmax(axis=1))
    right = model.predict(tested / fitted.std(axis=0)) == test.class_labels.argmax(axis=1)
    return {"class_accuracy": share(right, test.clusters)}


if __name__ == "__main__":
    settings = flags(
        __doc__, data="data/birds", backbone="hf://facebook/dinov2-small", size=168, points=[20, 200, 0], scored="test",
        seed=0,
    )  # fmt: skip
    with activations_kept():
        data, is_final = Path(vars(settings).pop("data")), settings.scored == "test"
        train, test = loaded(data, settings.size)
        train, test = (train, test) if is_final else train.split(0.25)
        alike = {"backbone": settings.backbone, "seed": settings.seed, "epochs": sized(None, 1)}
        plain = cx.fit_cadnn(train := train.knowing_copies(), levels=[], **alike)
        results = {"plain": scored(plain, test := test.knowing_copies(), False)}
        results["plain, on the class token"] = on_class_token(plain, train, test)
        for count in settings.points:
            marked = with_points_on(train, count, settings.seed)
            explainer = cx.fit_cadnn(marked, faithful=True, located=count > 0, **alike)
            results[f"faithful CADNN, {count}"] = scored(explainer, test, is_final)
            if count == settings.points[0]:
                classifier = plain.network.classifier
                opened = Opened(classifier, "none", plain.schema.class_scores, plain.classes)
                explainer = cx.fit_graft(opened, marked, layers=[grid_of(classifier), "features"], seed=settings.seed)
                results[f"graft, {count}"] = scored(explainer, test, is_final)
            save("places_birds" if is_final else "places_birds_validation", settings, results)
