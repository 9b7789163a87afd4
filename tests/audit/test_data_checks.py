"""Leaks, slices, labels and calibration, on a classifier whose every answer is scripted."""

import re

import numpy as np
import pytest
from copying import Scripted, copied, dataset, frames, scenes, scripted
from scipy.special import expit

import cadnn_xai as cx
from cadnn_xai.audit.checks.calibration import check_calibration
from cadnn_xai.audit.checks.labels import check_clashes, check_labels
from cadnn_xai.audit.checks.leaks import check_leaks, check_repeats
from cadnn_xai.audit.checks.slices import check_slices
from cadnn_xai.audit.evaluate import subject_of
from cadnn_xai.backends.opening.settling import Opened
from cadnn_xai.data.readers.bare_classes import ontology_of_classes
from cadnn_xai.explainer.evidence import after_audit
from cadnn_xai.explainer.plain import plain_explainer

COUNT = 1_200
LABELS = np.arange(COUNT) % 2
SMALL = scenes(COUNT, side=12)


def run(check, data, train=None):
    opened = Opened(Scripted(data.images.shape[1]), "none", "softmax-logits", data.classes)
    outcome = check(subject_of(plain_explainer(opened, data)[0], data, train))
    return outcome.measures, list(outcome.findings)


def answered(right, images=SMALL, labels=LABELS, sure=3.0, columns=None, **options):
    data = dataset(scripted(images, labels, right, sure), labels, **options)
    return data.replaced(columns={key: np.array(cells, object) for key, cells in (columns or {}).items()})


def chance(rate, seed=0):
    return np.random.default_rng(seed).random(COUNT) < rate


def test_a_leak_lists_its_test_images_and_scores_the_others():
    train, test = scenes(100), np.concatenate([copied(scenes(100)[:20], "all at once"), scenes(80, seed=1)])
    data = answered(np.arange(100) < 60, test, LABELS[:100]).replaced(files=np.array([f"{n}.png" for n in range(100)]))
    measures, (leak,) = run(check_leaks, data, dataset(train, LABELS[:100]))
    assert (leak["kind"], leak["level"], leak["images"]) == ("leak", "look first", [f"{n}.png" for n in range(20)])
    assert leak["measure"]["value"] == 0.5 and measures["leaks"]["accuracy"]["value"] == 1
    assert measures["leaks"]["pairs"] == [[row, 100 + row] for row in range(20)]


def test_frames_leak_across_a_random_split_and_not_across_one_by_object():
    images, objects = frames(60, 5)
    data, held = answered(True, images, objects % 2), np.random.default_rng(0).random(300) < 0.3
    measures, (leak,) = run(check_leaks, data.subset(held), data.subset(~held))
    assert "frame" in leak["text"] and len(measures["leaks"]["pairs"]) > 0.9 * held.sum()
    assert not run(check_leaks, data.subset(objects < 20), data.subset(objects >= 20))[1]
    assert "60 sets" in run(check_repeats, data)[1][0]["text"]


def test_a_group_on_both_sides_is_a_leak():
    data = answered(True, group=np.arange(COUNT) // 10)
    measures, (leak,) = run(check_leaks, data.subset(slice(205)), data.subset(slice(205, None)))
    assert [row for row, _ in measures["leaks"]["pairs"]] == [200, 201, 202, 203, 204] and "group" in leak["text"]


def test_only_copies_whose_labels_differ_clash():
    images = np.concatenate([scenes(60), copied(scenes(60)[:2], "recompressed")])
    measures, (clash,) = run(check_clashes, answered(True, images, np.array([*LABELS[:60], 0, 0])))
    assert measures["clashing_copies"] == [[1, 61]] and clash["kind"] == "label"


SITES = np.random.default_rng(1).choice(list("ABCDE"), COUNT)
AGES = np.random.default_rng(2).integers(20, 90, COUNT)
COLUMNS = {"site": SITES, "age": AGES.astype(str), "note": [f"seen {n}" for n in range(COUNT)]}


@pytest.mark.parametrize(
    ("hard", "where"),
    [
        (SITES == "C", "site is C"),
        (AGES >= 83, "age is at least 8[234]"),
        ((SITES == "C") & (LABELS == 1), "site is C and the label is b"),
    ],
)
def test_a_slice_is_described_by_the_table(hard, where):
    measures, findings = run(check_slices, answered(chance(np.where(hard, 0.4, 0.96)), columns=COLUMNS))
    (piece,) = measures["slices"]
    assert re.fullmatch(where, piece["where"]) and hard[piece["rows"]].sum() > 0.85 * max(
        hard.sum(), len(piece["rows"])
    )
    assert findings[0]["measure"]["low"] < 0.4 < findings[0]["measure"]["high"] and findings[0]["level"] == "doubt"
    tested, others = map(int, re.match(r"On (\d+) images .* what (\d+) others", findings[0]["text"]).groups())
    right = piece["accuracy"]["value"] * tested
    assert tested + others == len(piece["rows"]) and right == pytest.approx(round(right), abs=1e-3)


def test_an_explainer_keeps_a_slice_without_the_cells_that_describe_it():
    patients = {"patient": np.where(SITES == "C", "Jane Doe", SITES)}
    data = answered(chance(np.where(SITES == "C", 0.4, 0.96)), columns=patients)
    measures, findings = run(check_slices, data)
    audit = dict(measures, findings=findings, trust="in part", concepts={}, follow_rate=None, edited_follow_rate=None)
    (kept,) = after_audit(cx.Justifier(data.ontology, classes=data.classes, concepts=[]), audit).evidence["findings"]
    assert "Jane Doe" in findings[0]["text"] and "Jane" not in str(kept) and "of one kind" in kept["text"]


def test_a_slice_is_described_by_a_concept():
    data = cx.ConceptDataset(
        answered(chance(np.where(SITES == "C", 0.4, 0.96))).images,
        ontology=ontology_of_classes(["a", "b", "Striped"], "test"),
        classes=["a", "b"],
        class_labels=LABELS,
        concepts=["Striped"],
        concept_labels=SITES == "C",
    )
    (piece,) = run(check_slices, data)[1]
    assert piece["concept"] == "Striped" and "where Striped is present" in piece["text"]


def test_a_slice_with_no_column_is_found_by_its_looks_or_its_features():
    hard, dark = chance(0.1, 5), SMALL.copy()
    dark[hard] //= 3
    lopsided = (SMALL * 0.6 + np.repeat([0, 100], 6)[:, None]).astype(np.uint8)
    lopsided[hard] = lopsided[hard, :, ::-1]
    for images, word in ((dark, "est tenth"), (lopsided, "look alike")):
        measures, findings = run(check_slices, answered(chance(np.where(hard, 0.3, 0.97)), images))
        assert word in findings[0]["text"] and hard[measures["slices"][0]["rows"]].mean() > 0.8


def test_errors_at_random_give_no_slice_however_many_columns_there_are():
    rng = np.random.default_rng(0)
    columns = {f"c{n}": rng.choice(list("ABCDEFGH"), COUNT) for n in range(40)}
    assert not any(run(check_slices, answered(chance(0.85, seed), columns=columns))[1] for seed in range(10))


def test_one_hard_patient_is_not_evidence_against_a_site():
    patients = np.arange(COUNT) // 30
    columns = {"site": (patients % 10).astype(str)}
    assert not run(check_slices, answered(patients != 3, columns=columns, group=patients))[1]


def honest(seed=0):
    """Log odds, and answers that are right just as often as those say."""
    sure = np.abs(np.random.default_rng(seed).normal(4, 2.5, COUNT)).clip(0.1, 7.9)
    return sure, chance(expit(sure), seed + 1)


def test_flipped_labels_are_the_suspects_and_honest_errors_are_not():
    (sure, right), flipped = honest(), chance(0.04, 9)
    rows = run(check_labels, answered(right != flipped, sure=sure))[0]["suspect_labels"]
    assert flipped[rows].mean() > 0.8 and len(rows) > 0.6 * flipped.sum()
    assert len(run(check_labels, answered(right, sure=sure))[0]["suspect_labels"]) < 0.005 * COUNT


def test_calibration():
    for seed in range(5):
        sure, right = honest(seed)
        assert not run(check_calibration, answered(right, sure=sure))[1]
    (bold,) = run(check_calibration, answered(chance(0.8), sure=5))[1]
    assert "too sure" in bold["text"] and bold["measure"]["low"] < expit(5) - 0.8 < bold["measure"]["high"]
    # Half are 20 points too sure and half 20 points too unsure, so that the mean score is right.
    mixed = answered(chance(0.8), sure=np.where(chance(0.5, 1), 7, 0.4))
    assert run(check_calibration, mixed)[1][0]["level"] == "doubt"
