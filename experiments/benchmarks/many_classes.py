"""Ontologies that `cadnn-xai ontology` drafts from a table of many classes. Times are CPU seconds.

`reasoning` gives simulated scores to a `Justifier`, as the classes grow. --data adds birds/species.csv and
animals/animals.csv. On those, and at the size that is --compared, the general reasoner answers the first rows too.
`commands` runs whole processes on made-up pictures of 200 species with 300 attributes, from the draft to the report.
After the draft, a process's peak memory is at least that of this one, about 850 MB.
"""

import csv
import json
import math
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
from made_up_birds import headings, noisy_scores, pictures, species_name, species_table, write_table
from measuring import cadnn_xai, flags, save, sized
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.logic.engine import theory
from cadnn_xai.logic.entailment import entailed_labels

FORMS = {"plain": False, "with values": True}
CLASSES, IMAGES_OF_A_CLASS = sized(200, 8), 20


def summary(answers: list[dict], lines: list[str]) -> dict:
    reasons = [answer["justifications"][0] for answer in answers if answer["status"] == "justified"]
    return {
        "kilobytes_an_image": {"mean": np.mean(sizes := [len(line) / 1000 for line in lines]), "most": max(sizes)},
        "statuses": Counter(answer["status"] for answer in answers),
        "cut_short": sum(answer["cut_short"] for answer in answers),
        "inexact_support": sum(not answer["support_exact"] for answer in answers),
        "observations_in_a_reason": np.mean([len(reason["observations"]) for reason in reasons] or 0),
    }


def justified(path: Path, options: dict, scores: dict) -> tuple[dict, list[dict]]:
    """From the ontology's file to lines of JSON."""
    started = time.process_time()
    justifier = cx.Justifier(path, **options, reading="joint", reasons=3)
    justifier.read({key: rows[:1] for key, rows in scores.items()})
    loaded = time.process_time()
    answers = [answer.to_dict() for answer in justifier.explain(scores)]
    lines = list(map(json.dumps, answers))
    each = 1000 * (time.process_time() - loaded) / len(lines)
    return {"seconds_to_load": loaded - started, "ms_an_image": each, **summary(answers, lines)}, answers


def reasoning(table_file: Path, compared: bool) -> dict:
    with table_file.open(encoding="utf-8") as file, warnings.catch_warnings(action="ignore"):
        heading = next(csv.reader(file))[0]
        draft = cx.draft_ontology(table_file, class_column=heading, output=work / "draft.ttl", force=True)
    ontology, concepts = cx.Ontology(work / "draft.ttl"), draft["concepts"]
    one_each = np.where(np.eye(len(draft["classes"])), np.float32(1), np.nan)
    table, groups = entailed_labels(ontology, draft["classes"], one_each, concepts)[0] == 1, [*draft["groups"].values()]
    columns = [list(map(concepts.index, group)) for group in groups]
    scores = noisy_scores(table, settings.images, columns, np.random.default_rng(settings.seed))
    options = {"classes": draft["classes"], "concepts": concepts, "groups": groups}
    result, ours = justified(work / "draft.ttl", options, scores)
    if compared:
        with patch.object(theory, "_FEWEST_CELLS", math.inf):
            few = {key: rows[: settings.compared_rows] for key, rows in scores.items()}
            result["reasoner"], theirs = justified(work / "draft.ttl", options, few)
        result["reasoner"]["same_first_reason"] = np.mean(
            [
                (one["status"], *(reason["observations"] for reason in one["justifications"][:1]))
                == (other["status"], *(reason["observations"] for reason in other["justifications"][:1]))
                for one, other in zip(ours, theirs, strict=False)
            ]
        )
    return {"classes": len(table), "concepts": len(concepts), **result}


def write_images(name: str, table: np.ndarray, kinds: np.ndarray, with_values: bool, rng: np.random.Generator) -> Path:
    (work / name).mkdir()
    rows = [["image", "species", *headings(with_values)]]
    for number, (kind, pixels) in enumerate(zip(kinds, pictures(table[kinds], rng), strict=True)):
        Image.fromarray(pixels).save(work / name / f"{number}.png")
        rows.append([f"{name}/{number}.png", species_name(kind), *table[kind].astype(int)])
    with (path := work / f"{name}.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def write_classifier(path: Path, images: np.ndarray, kinds: np.ndarray) -> None:
    import keras
    from keras import layers

    keras.utils.set_random_seed(settings.seed)
    squares = [layers.Rescaling(1 / 45, -100 / 45), layers.AveragePooling2D(2), layers.Flatten()]
    head = [layers.Dense(256, "relu"), layers.Dense(CLASSES, "softmax")]
    model = keras.Sequential([keras.Input((*images.shape[1:], 1)), *squares, *head])
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(images[..., None], kinds, epochs=20, verbose=0)
    model.save(path)


def commands(with_values: bool) -> dict:
    rng, ontology, explainer = np.random.default_rng(settings.seed), work / "species.ttl", work / "explainer"
    write_table(work / "species.csv", table := species_table(CLASSES, rng), with_values)
    result = {"ontology": cadnn_xai("ontology", work / "species.csv", "--class-column", "species", "-o", ontology)}
    kinds = rng.permutation(CLASSES * IMAGES_OF_A_CLASS) % CLASSES
    write_classifier(work / "model.keras", pictures(table[kinds], rng), kinds)
    train = write_images("train", table, kinds, with_values, rng)
    test = write_images("test", table, rng.integers(CLASSES, size=settings.images), with_values, rng)
    labels = ("--class-column", "species")
    result["map"] = cadnn_xai(
        "map", work / "model.keras", "--data", train, "--ontology", ontology, *labels, "-o", explainer
    )
    result["explain_one"] = cadnn_xai("explain", explainer, work / "test/0.png", "--json")
    result["explain"] = cadnn_xai("explain", explainer, work / "test", "--json", output=work / "answers.jsonl")
    lines = (work / "answers.jsonl").read_text().splitlines()
    result["explain"] |= summary(list(map(json.loads, lines)), lines)
    result["explain"]["ms_an_image"] = 1000 * result["explain"]["cpu_seconds"] / len(lines)
    result["evaluate"] = cadnn_xai("evaluate", explainer, "--data", test, *labels, "-o", work / "review")
    return result


if __name__ == "__main__":
    settings = flags(
        __doc__, part="reasoning", data="", classes=[50, 100, 200, 400], compared=200, compared_rows=5,
        forms=list(FORMS), images=2_000, seed=0,
    )  # fmt: skip
    data_folder, results = vars(settings).pop("data"), {}
    for form in settings.forms:
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            if settings.part == "commands":
                results[form] = commands(FORMS[form])
            for count in settings.classes if settings.part == "reasoning" else ():
                write_table(work / "t.csv", species_table(count, np.random.default_rng(settings.seed)), FORMS[form])
                results.setdefault(form, {})[count] = reasoning(work / "t.csv", count == settings.compared)
        save(f"benchmark_many_classes_{settings.part}", settings, results)
    for name in ("birds/species", "animals/animals") if data_folder else ():
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            results[name.partition("/")[0]] = reasoning(Path(data_folder, f"{name}.csv"), True)
        save(f"benchmark_many_classes_{settings.part}", settings, results)
