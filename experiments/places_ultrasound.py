"""Is each descriptor of a breast lesion read from the lesion? A CADNN on a frozen backbone, with masks and without.

Each scan is scored once, by the fold that held it out. The trials of all folds are pooled for the verdicts. Without
masks, ten scans of each fold are mapped by occlusion.
"""

import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import WORK, flags, save, sized
from places import activations_kept
from sklearn.model_selection import StratifiedKFold

import cadnn_xai as cx
from cadnn_xai.audit.located import PlaceTrials, places_to_test, verdict_of
from cadnn_xai.causes.sample import Sample
from cadnn_xai.data.edits.pictures import hidden
from cadnn_xai.data.regions import Regions
from cadnn_xai.estimates import auc, share, unbounded_mean

FOLDER, MASKS = WORK / "places-ultrasound", "Mask_tumor_filename"
READING = {"class_column": "Classification", "ignore": ["Tissue_composition", "Signs", "Symptoms"]}


def loaded(data: Path, size: int) -> cx.ConceptDataset:
    (workbook,) = data.glob("*.xlsx")
    with zipfile.ZipFile(data / "images.zip") as images:
        images.extractall(FOLDER)
    cx.draft_ontology(workbook, output=FOLDER / "lesions.ttl", force=True, **READING)
    options = {"ontology": FOLDER / "lesions.ttl", "images": FOLDER, "classes": ["benign", "malignant"], "masks": MASKS}
    return cx.load_dataset(workbook, image_shape=(size, size, 3), resize="bicubic", **options, **READING)


def folded(data: cx.ConceptDataset, located: bool) -> dict[str, object]:
    tried, chances = defaultdict(lambda: defaultdict(list)), np.empty((2, len(data)))
    truth, regions = data.labels(["malignant"])[:, 0], Regions(data)
    for fitted, held in StratifiedKFold(settings.folds, shuffle=True, random_state=settings.seed).split(truth, truth):
        options = {"backbone": settings.backbone, "epochs": sized(None, 1), "seed": settings.seed}
        explainer = cx.fit_cadnn(data.subset(fitted), faithful=True, located=located, **options)
        test = data.subset(held)
        without = np.stack([hidden(data.images[row], regions.of_object(row)) for row in held])
        for side, images in enumerate((test.images, without)):
            chances[side, held] = explainer.predict(images)["classes"][:, explainer.classes.index("malignant")]
        trials = PlaceTrials(explainer, Sample.of(explainer, test), settings.seed, occluded=10)
        trials.run(next(iter(places_to_test(explainer, test).values())), range(len(explainer.concepts)))
        for column, name in enumerate(explainer.concepts):
            for measure in ("peak", "hiding", "even_map", "seen", "excess"):
                for key in (name.partition(": ")[0], "all"):
                    tried[key][measure] += [(held[row], hit) for row, hit in trials.results[measure][column]]
    descriptors = {}
    for name, measures in tried.items():
        rows = {measure: np.reshape(pairs, (-1, 2)).T for measure, pairs in measures.items()}
        scans, excesses = rows.pop("excess")
        excess = unbounded_mean(excesses, data.clusters[scans.astype(int)])
        shares = {measure: share(hits, data.clusters[scans.astype(int)]) for measure, (scans, hits) in rows.items()}
        descriptors[name] = {"verdict": verdict_of(shares["peak"], shares["hiding"], excess), **shares}
    return {"auc": auc(chances[0], truth), "auc_lesion_hidden": auc(chances[1], truth), "descriptors": descriptors}


if __name__ == "__main__":
    settings = flags(__doc__, data="data/ultrasound", backbone="hf://facebook/dinov2-small", size=168, folds=3, seed=0)
    with activations_kept():
        scans = loaded(Path(vars(settings).pop("data")), settings.size).knowing_copies()
        scans, results = scans.at_most(sized(len(scans), 60), 0), {}
        for name, located in (("with masks", True), ("without", False)):
            results[name] = folded(scans, located)
            save("places_ultrasound", settings, results)
