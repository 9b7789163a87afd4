import random

import pytest
from helpers import TRAINS, ontology_of

import cadnn_xai as cx


def table_of_necessary_conditions(rng):
    """Six classes by eight attributes, so that reasons tie, and each has many proofs."""
    marks = [":F{}", "ObjectComplementOf(:F{})"]
    return " ".join(f"SubClassOf(:C{n} {rng.choice(marks).format(f)})" for n in range(6) for f in range(8))


def assert_order_is_immaterial(load, cases, **rules):
    expected = list(load().justify_all(cases, **rules))
    assert sum(not answer.complete for answer in expected) > 3  # so some justifications were chosen over others
    for seed in range(2):
        order = random.Random(seed).sample(range(len(cases)), len(cases))
        assert list(load().justify_all([cases[at] for at in order], **rules)) == [expected[at] for at in order]


@pytest.mark.parametrize("reasons", [1, 3, 12])
def test_the_reasons_given_do_not_depend_on_earlier_rows(tmp_path, reasons):
    rng = random.Random(reasons)
    axioms, classes = table_of_necessary_conditions(rng), [f"C{n}" for n in range(6)]
    cases = [(rng.choice(classes), {f"F{f}": rng.random() < 0.5 for f in range(8)}) for _ in range(20)]
    rules = {"reading": "joint", "one_of": classes, "reasons": reasons, "why_not": "C0"}
    assert_order_is_immaterial(lambda: ontology_of(tmp_path, axioms), cases, **rules)


def test_nor_do_they_where_there_are_properties():
    rng = random.Random(0)
    names = ["WarTrain", "EmptyTrain", "PassengerTrain", "has some PassengerCar", "has some ReinforcedCar", "LongTrain"]
    cases = [("TypeA", {name: rng.random() < 0.7 for name in names}) for _ in range(30)]
    assert_order_is_immaterial(lambda: cx.Ontology(TRAINS), cases, reading="joint", reasons=1)
