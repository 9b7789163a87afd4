"""Labels completed in bulk, against truth tables."""

import random
from itertools import product

import numpy as np
import pytest
from helpers import ontology_of

import cadnn_xai as cx
from cadnn_xai.drafting.draft import draft_ontology
from cadnn_xai.logic import entailment
from cadnn_xai.logic.entailment import entailed_labels, included_in, plainly_settled

NAMES = list("ABCDEF")
WORLDS = np.array(list(product([False, True], repeat=len(NAMES))))
pytestmark = pytest.mark.filterwarnings("ignore:.*nothing can be in")


def expression(rng, depth):
    """Its text, and its value in each world."""
    kind = rng.choice(["class", "class", "not", "and", "or"] if depth else ["class"] * 20 + ["top"])
    if kind == "top":
        return "owl:Thing", np.ones(len(WORLDS), bool)
    if kind == "class":
        index = rng.randrange(len(NAMES))
        return f":{NAMES[index]}", WORLDS[:, index]
    (one, first), (other, second) = expression(rng, depth - 1), expression(rng, depth - 1)
    if kind == "not" or one == other:
        return f"ObjectComplementOf({one})", ~first
    if kind == "and":
        return f"ObjectIntersectionOf({one} {other})", first & second
    return f"ObjectUnionOf({one} {other})", first | second


def random_ontology(seed, folder):
    """With the worlds that it allows."""
    rng, axioms, allowed = random.Random(seed), [], np.ones(len(WORLDS), bool)
    while len(axioms) < 2 + seed % 4:
        (one, first), (other, second) = expression(rng, 2), expression(rng, 2)
        trio = rng.sample(range(len(NAMES)), 3)
        text, holds = rng.choice(
            [
                (f"SubClassOf({one} {other})", ~first | second),
                (f"EquivalentClasses({one} {other})", first == second),
                (f"DisjointClasses({' '.join(f':{NAMES[i]}' for i in trio)})", WORLDS[:, trio].sum(axis=1) < 2),
            ]
        )
        if one != other and (allowed & holds).any():
            axioms.append(text)
            allowed &= holds
    declared = " ".join(f"Declaration(Class(:{name}))" for name in NAMES)
    (folder / "o.ofn").write_text(f"Prefix(:=<http://example.org/#>) Ontology({declared} {' '.join(axioms)})")
    return cx.Ontology(folder / "o.ofn"), WORLDS[allowed]


@pytest.mark.parametrize("seed", range(20))
def test_completed_labels_are_those_of_the_truth_table(seed, tmp_path):
    ontology, worlds = random_ontology(seed, tmp_path)
    labels = np.array(list(product([0, 1, np.nan], repeat=4)), np.float32)
    values, consistent = entailed_labels(ontology, NAMES[:4], labels, NAMES[1:])
    for row, completed, fine in zip(labels, values, consistent, strict=True):
        left = worlds[~(worlds[:, :4] == 1 - row).any(axis=1), 1:]
        assert fine == bool(len(left))
        expected = np.where(left.all(axis=0) ^ (~left).all(axis=0), left.all(axis=0), np.nan)
        np.testing.assert_array_equal(completed, expected)
    for lower, within in enumerate(included_in(ontology, NAMES)):
        if worlds[:, lower].any():
            assert within.tolist() == worlds[worlds[:, lower]].all(axis=0).tolist()


def test_rows_of_a_drafted_ontology_need_no_question_each(tmp_path, monkeypatch):
    rows = [f"c{number},s{number % 10},t{number // 10}" for number in range(60)]
    (tmp_path / "classes.csv").write_text("\n".join(["class,shape,tone", *rows]))
    draft = draft_ontology(tmp_path / "classes.csv", class_column="class", output=tmp_path / "o.ttl")
    ontology = cx.Ontology(tmp_path / "o.ttl")
    monkeypatch.setattr(entailment, "_by_reasoner", None)
    assert included_in(ontology, draft["classes"]).sum() == 60
    values, _ = entailed_labels(ontology, draft["classes"], np.eye(60, dtype=np.float32), ["shape: s3", "tone: t1"])
    assert values.tolist() == [[number % 10 == 3, number // 10 == 1] for number in range(60)]


def test_rows_vouch_only_for_classes_that_consistent_ones_settle_both_ways(tmp_path):
    axioms = "EquivalentClasses(:Both :A) SubClassOf(:A :Never) EquivalentClasses(:Broken :B) DisjointClasses(:B :C)"
    rows = np.array([[1, 0, 1], [0, 0, 1], [0, 1, 1]], np.float32)
    settled = plainly_settled(ontology_of(tmp_path, axioms), ["A", "B", "C"], rows, ["Both", "Never", "Broken"])
    assert settled == {"Both"}
