import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import TRAINS, ladder, ontology_of, python

import cadnn_xai as cx


def test_the_papers_example_reads_as_english(trains_ontology):
    answer = trains_ontology.justify("TypeB", {"LongTrain": 0.98, "FreightTrain": 0.95, "PassengerTrain": 0.1})
    (justification,) = answer.justifications
    assert justification.observations == ("FreightTrain", "LongTrain")
    assert justification.belief == pytest.approx(0.98 * 0.95)
    assert answer.arguments[0].text == (
        "It is a long train (98%) and a freight train (95%). So it is a long freight train. So it is type B."
    )


def test_justifications_are_ranked_by_belief(trains_ontology):
    answer = trains_ontology.justify("TypeB", {"PassengerTrain": 0.6, "LongTrain": 0.9, "FreightTrain": 0.9})
    assert [justification.belief for justification in answer.justifications] == pytest.approx([0.81, 0.6])


def test_an_absent_concept_counts_by_its_complement(trains_ontology):
    answer = trains_ontology.justify("TypeA", {"WarTrain": 0.1, "EmptyTrain": 0.25})
    assert (answer.status, answer.justifications[0].belief) == ("contradicted", pytest.approx(0.9 * 0.75))
    assert answer.arguments[0].text.endswith("So it is not type A.")


def test_a_threshold_finds_its_concept_however_either_is_spelt(trains_ontology):
    cases = [("TypeB", {"PassengerTrain": 0.7, "LongTrain": 0.7})]
    (answer,) = trains_ontology.justify_all(cases, threshold={"passenger train": 0.8})
    assert answer.observations == {"PassengerTrain": False, "LongTrain": True}
    for wrong, cause in (({"PasengerTrain": 0.8}, "Did you mean"), ({"LongTrain": 80}, "0 and 1"), ("0.8", "0 and 1")):
        with pytest.raises(cx.InputError, match=cause):
            next(trains_ontology.justify_all(cases, threshold=wrong))


@pytest.mark.parametrize("unknown", [None, float("nan"), np.float32("nan")])
def test_unknown_is_not_false(trains_ontology, unknown):
    answer = trains_ontology.justify("not TypeA", {"WarTrain": False, "EmptyTrain": unknown})
    assert (answer.status, answer.observations) == ("unsupported", {"WarTrain": False})
    assert [change.observations for change in answer.changes] == [{"EmptyTrain": False}]


def test_a_repair_flips_the_weakest_observation_and_is_marked(trains_ontology):
    observations = {"WarTrain": 0.4, "has some PassengerCar": 0.9, "has some ReinforcedCar": 0.8}
    answer = trains_ontology.justify("TypeA", observations)
    assert (answer.status, answer.justifications) == ("inconsistent", ())
    assert (answer.repair.observations, answer.repaired.status) == ({"WarTrain": True}, "justified")
    assert "(repaired) It has a passenger car (90%) and a reinforced car (80%)" in str(answer)


@pytest.mark.parametrize(
    ("expression", "english"),
    [
        ("has min 2 PassengerCar", "has at least 2 passenger cars"),
        ("not (has some LongWagon)", "has no long wagon"),
        ("has only (EmptyWagon or Locomotive)", "has only empty wagons or locomotives"),
        ("has max 1 FreightWagon", "has fewer than 2 freight wagons"),
    ],
)
def test_restrictions_in_english(trains_ontology, expression, english):
    assert trains_ontology.justify(expression, {expression: True}).arguments[0].text.startswith(f"It {english}.")


def test_the_time_limit_is_reported_truthfully(tmp_path):
    ontology, observations = ontology_of(tmp_path, ladder(30)), {"A0": True}
    assert ontology.justify("Goal", observations, time_limit=1e-9).status == "undecided"
    answer = ontology.justify("Goal", observations, time_limit=1)
    assert (answer.status, answer.complete, bool(answer.justifications)) == ("justified", False, True)
    near = ontology.justify("Goal", {"A25": True})
    assert near.complete and len(near.justifications) == 2**5


def test_independent_reasons_are_listed_without_trying_their_combinations(tmp_path):
    chains = " ".join(f"SubClassOf(:A{n} :B{n}) SubClassOf(:B{n} :Goal)" for n in range(20))
    answer = ontology_of(tmp_path, chains).justify("Goal", {f"A{n}": True for n in range(20)})
    assert answer.complete and len(answer.justifications) == 20


def test_a_concept_with_only_infinite_models_is_not_called_inconsistent(tmp_path):
    axioms = """SubClassOf(:Zero ObjectIntersectionOf(:N ObjectMaxCardinality(0 ObjectInverseOf(:next))))
        SubClassOf(:N ObjectSomeValuesFrom(:next :N)) InverseFunctionalObjectProperty(:next)"""
    answer = ontology_of(tmp_path, axioms).justify("next some N", {"Zero": True}, time_limit=300)
    assert (answer.status, len(answer.justifications), answer.complete) == ("justified", 1, True)


def test_label_completion(trains_ontology):
    given = {"has some PassengerCar": True, "has some ReinforcedCar": True}
    entailed = trains_ontology.complete_labels(given, names=["WarTrain", "TypeA", "EmptyTrain", "TypeB"])
    assert entailed == given | {"WarTrain": True, "TypeA": True, "EmptyTrain": False}
    with pytest.raises(cx.InputError, match="SubClassOf WarTrain"):
        trains_ontology.complete_labels(given | {"WarTrain": False})


def test_relevance_and_reach(tmp_path):
    ontology = ontology_of(
        tmp_path, "SubClassOf(ObjectIntersectionOf(:A :B) :T) SubClassOf(:U :C) Declaration(Class(:D))"
    )
    assert ontology.relevance("T", ["A", "B", "D"]) == {"A": True, "B": True, "D": False}
    assert ontology.relevance("T", ["A", "D"]) == {"A": False, "D": False}
    assert ontology.relevance("T", ["A", "D"], background="B") == {"A": True, "D": False}
    never_justified, never_refuted = ontology.unreachable(["T", "U"], ["A", "B", "C"])
    assert "never justify U." in never_justified and "never refute T." in never_refuted


@pytest.mark.parametrize("value", [1.5, -0.1, "yes", [1]])
def test_bad_values_are_refused(trains_ontology, value):
    with pytest.raises(cx.InputError, match="WarTrain"):
        trains_ontology.justify("TypeA", {"WarTrain": value})


def test_threads_and_copies_give_the_same_answers():
    names = ["WarTrain", "EmptyTrain", "has some PassengerCar", "has some ReinforcedCar", "has some FreightWagon"]
    rows = [dict(zip(names, values, strict=True)) for values in itertools.product([0.2, 0.9], repeat=5)]
    ontology = cx.Ontology(TRAINS)
    copy = pickle.loads(pickle.dumps(ontology))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda row: ontology.justify("TypeA", row), rows))
    assert answers == [copy.justify("TypeA", row) for row in reversed(rows)][::-1]


def test_reasoning_needs_neither_tensorflow_nor_a_system_java():
    code = """import sys, cadnn_xai as cx
print(cx.Ontology(sys.argv[1]).justify("TypeA", {"WarTrain": True}).status, "tensorflow" in sys.modules)"""
    assert python(code, TRAINS, env={"PATH": ""}).split() == ["justified", "False"]


def test_java_leaves_the_process_its_stack_and_its_signals():
    code = """import os, signal, sys, time, numpy, scipy.linalg, cadnn_xai as cx
signal.signal(signal.SIGTERM, lambda *_: print("ours"))
cx.Ontology(sys.argv[1])
scipy.linalg.lu(numpy.random.rand(600, 200).astype("float32"))
os.kill(os.getpid(), signal.SIGTERM)
time.sleep(0.2)"""
    assert python(code, TRAINS).split() == ["ours"]
