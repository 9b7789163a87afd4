"""Every engine against a reasoner that shares no code with ours, and the chase against HermiT."""

import random
import shutil
from unittest.mock import patch

import pytest
from helpers import ontology_of
from random_ontologies import DECLARATIONS, konclude_verdicts, our_verdicts, question, text_of

from cadnn_xai.logic.deadline import Deadline
from cadnn_xai.logic.engine import subset_solver
from cadnn_xai.logic.owl import hermit

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
ONE, EITHER = 'DataHasValue(:p "1"^^xsd:int)', "DataUnionOf(xsd:string xsd:boolean)"
MISCOUNTED_SEED = 19
needs_konclude = pytest.mark.skipif(not shutil.which("Konclude"), reason="needs Debian's konclude")


@needs_konclude
def test_konclude_agrees(tmp_path):
    ontologies = [question(seed) for seed in range(56)]
    expected = konclude_verdicts(ontologies, tmp_path, seconds=60)
    expected[MISCOUNTED_SEED] = False  # as the next test proves
    assert expected.count(True) > 16 and expected.count(False) > 16
    for axioms, verdict in zip(ontologies, expected, strict=True):
        assert verdict is None or set(our_verdicts(axioms, 120).values()) == {verdict}, axioms


@needs_konclude
def test_the_class_that_konclude_miscounts_is_empty(tmp_path):
    """Konclude 0.7.0 gives Q a member, which needs two of three values. Yet it rules two of them out itself."""
    axioms, values = question(MISCOUNTED_SEED), ['"2"^^xsd:integer', '"true"^^xsd:boolean', '"2.5"^^xsd:decimal']
    assert f"SubClassOf(:Q DataMinCardinality(2 :q DataOneOf({' '.join(values)})))" in axioms
    with_each_value = [[*axioms, f"SubClassOf(:Q DataHasValue(:q {value}))"] for value in values[1:]]
    assert konclude_verdicts(with_each_value, tmp_path, seconds=60) == [False, False]
    # A third voice. HermiT is given the text itself, so our own counting of data values has no part in it.
    assert hermit._ask(text_of(axioms), Deadline(120))
    assert not hermit._ask(text_of([*axioms, "ClassAssertion(:Q :image)"]), Deadline(120))


@pytest.mark.parametrize(
    ("restrictions", "can_hold"),
    [
        (["DataMinCardinality(2 :p xsd:integer)", "DataMaxCardinality(1 :p xsd:integer)", ONE], False),
        ([f"DataMaxCardinality(1 :p {EITHER})", "DataSomeValuesFrom(:p xsd:anyURI)", ONE], True),
        ([f"DataMinCardinality(3 :p {EITHER})", "DataAllValuesFrom(:p DataComplementOf(xsd:string))"], False),
        (["DataMinCardinality(3 :p xsd:boolean)"], False),
        (['DataHasValue(:p "1.0"^^xsd:decimal)', "DataMaxCardinality(1 :p)", ONE], True),
        (['DataHasValue(:p "1.0"^^xsd:float)', "DataMaxCardinality(1 :p)", ONE], False),
    ],
)
def test_data_values_are_counted_as_the_specification_says(restrictions, can_hold):
    """HermiT by itself gets the first two wrong, and Konclude the fourth."""
    assert set(our_verdicts([f"SubClassOf(:Q {restriction})" for restriction in restrictions], 120).values()) == {
        can_hold
    }


def like_an_obo_file(rng):
    """Mostly Horn, with the inverses, chains, choices and counts that make shared witnesses misleading."""

    def name():
        return ":" + rng.choice("ABCDE")

    def some():
        return f"ObjectSomeValuesFrom({rng.choice([':r', ':s', ':t', 'ObjectInverseOf(:r)'])} {name()})"

    kinds = [
        *[lambda: f"SubClassOf({name()} {name()})", lambda: f"SubClassOf({name()} {some()})"] * 3,
        *[lambda: f"SubClassOf(ObjectIntersectionOf({name()} {some()}) {name()})"] * 3,
        lambda: f"SubClassOf({some()} {name()})",
        lambda: f"SubClassOf({name()} ObjectUnionOf({name()} {some()}))",
        lambda: f"SubClassOf({name()} ObjectAllValuesFrom(:t {name()}))",
        lambda: f"DisjointClasses({some()} {some()})",
        lambda: f"ObjectPropertyRange(:r {name()})",
        lambda: f"SubClassOf({name()} ObjectHasSelf(:s))",
        lambda: rng.choice(["TransitiveObjectProperty(:t)", "SubObjectPropertyOf(ObjectPropertyChain(:r :t) :t)"]),
        lambda: rng.choice(["InverseObjectProperties(:r :s)", "SubObjectPropertyOf(:r :t)"]),
        lambda: rng.choice(["FunctionalObjectProperty(:r)", "AsymmetricObjectProperty(:s)"]),
    ]
    return " ".join([DECLARATIONS, *(rng.choice(kinds)() for _ in range(11))])


def assert_the_chase_is_right(seed, folder):
    """What it lists are justifications, and it says `complete` only if they are all. Returns whether it said so."""
    axioms, observations = like_an_obo_file(random.Random(seed)), {"A": True, "r some B": True}
    expected = ontology_of(folder, axioms).justify("E", observations, time_limit=300)
    with patch.multiple(subset_solver, _MOST_SEARCHED_AXIOMS=-1, _MOST_NOT_HORN=1):
        chased = ontology_of(folder, axioms).justify("E", observations, time_limit=300)
    assert (chased.status, chased.conflicts) == (expected.status, expected.conflicts), seed
    assert set(chased.justifications) <= set(expected.justifications), seed
    assert chased.justifications == expected.justifications or not chased.complete, seed
    return chased.complete and bool(chased.justifications)


def test_the_chase_lists_what_the_walk_does(tmp_path):
    assert sum(assert_the_chase_is_right(seed, tmp_path) for seed in range(40)) > 8


def test_listing_the_cores_of_all_rows_at_once_changes_no_answer(tmp_path):
    rng, names = random.Random(0), [f"has some V{n}" for n in range(32)]

    def some(numbers):
        return " ".join(f"ObjectSomeValuesFrom(:has :V{n})" for n in numbers)

    axioms = [f"DisjointClasses({some(range(n, n + 4))})" for n in range(0, 32, 4)]
    axioms += [f"SubClassOf(ObjectIntersectionOf({some(rng.sample(range(32), 2))}) :Goal)" for _ in range(20)]
    axioms += [f"SubClassOf(:V{n} :V{n + 5})" for n in range(0, 27, 6)]
    cases = [("Goal", {name: rng.random() ** 3.5 for name in names}) for _ in range(16)]
    listing = ontology_of(tmp_path, " ".join(axioms))
    answers = list(listing.justify_all(cases))
    assert listing._theories[0]._solver._every_core
    with patch.object(subset_solver, "_ROWS_BEFORE_LISTING", 0):
        assert answers == list(ontology_of(tmp_path, " ".join(axioms)).justify_all(cases))
