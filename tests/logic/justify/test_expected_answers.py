"""Answers from Horridge's owlexplanation, and the listed outcomes of ordinary files."""

import json
import os

import pytest

import cadnn_xai as cx

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
FILES = {"xtrains": "XTRAINS.owl", "scdb": "SCDB.owl", "pizza": "pizza.owl"}


def as_sets(justifications):
    return sorted((sorted(reason["observations"]), sorted(reason["axioms"])) for reason in justifications)


def check(ontology, cases):
    assert cases
    for case in cases:
        answer = ontology.justify(case["target"], case["observations"], time_limit=600).to_dict()
        status = "not_entailed" if answer["status"] in ("contradicted", "unsupported") else answer["status"]
        assert (status, answer["complete"]) == (case["status"], True), case["id"]
        assert sorted(answer["conflicts"]) == sorted(map(sorted, case["conflicts"])), case["id"]
        if status == "justified":
            assert as_sets(answer["justifications"]) == as_sets(case["justifications"]), case["id"]


def cases_of(shared, name):
    return [json.loads(line) for line in (shared / "justifications" / f"{name}.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("engine", ["fast", pytest.param("hermit", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", FILES)
def test_every_case_matches(shared, name, engine):
    cases = cases_of(shared, name)
    if engine == "hermit" and not os.environ.get("CADNN_XAI_SLOW"):
        cases = cases[:6]
    check(cx.Ontology(shared / "ontologies" / FILES[name], engine=engine), cases)


@pytest.mark.parametrize("suffix", ["ttl", "ofn", "owx"])
def test_other_syntaxes_give_the_same_axioms(shared, suffix):
    def axioms(path):
        return cx.Ontology(path).axiom_texts()

    expected = axioms(shared / "ontologies/XTRAINS.owl")
    assert len(expected) == 106
    assert axioms(shared / f"ontologies/xtrains-formats/XTRAINS.{suffix}") == expected


def test_manchester_loads_with_a_warning(shared):
    with pytest.warns(cx.InputWarning, match="general class axioms"):
        ontology = cx.Ontology(shared / "ontologies/xtrains-formats/XTRAINS.omn")
    assert ontology.justify("TypeA", {"WarTrain": True}).status == "justified"


def test_koala_has_its_three_empty_classes(shared):
    with pytest.warns(cx.InputWarning, match="Koala, KoalaWithPhD, Quokka"):
        cx.Ontology(shared / "ontologies/koala.owl")


@pytest.mark.slow
def test_relevance(shared):
    expected = json.loads((shared / "justifications/xtrains-relevance.json").read_text())
    ontology = cx.Ontology(shared / "ontologies/XTRAINS.owl")
    for target, relevant in expected["relevant"].items():
        verdicts = ontology.relevance(target, expected["vocabulary"], background=expected["background"], time_limit=600)
        assert {name: verdicts[name] for name in expected["concepts"]} == {
            n: n in relevant for n in expected["concepts"]
        }


@pytest.mark.parametrize("name", ["pâte feuilletée", "puff pastry", "BK_0001", "http://example.org/bakery#BK_0001"])
def test_opaque_labels(shared, name):
    ontology = cx.Ontology(shared / "inputs/opaque_labels.owl")
    answer = ontology.justify("BK_0003", {name: True, "BK_0002": True, "sucré / salé": False})
    assert answer.justifications[0].axioms == ("'iced custard slice' EquivalentTo 'puff pastry' and 'pastry cream'",)
    assert answer.arguments[0].text == "It is a puff pastry and a pastry cream. So it is an iced custard slice."


def test_local_import(shared):
    ontology = cx.Ontology(shared / "inputs/local_import/signs.owl")
    entailed = ontology.complete_labels({"Equilateral": True, "RedBorder": True})
    assert entailed["WarningSign"] and entailed["RoadSign"]


def test_faulty_ontologies(shared):
    with pytest.raises(cx.InputError, match=r"urn:example:colours-not-shipped.*catalog-v001\.xml"):
        cx.Ontology(shared / "inputs/missing_import.owl")
    with pytest.raises(cx.InputError, match="inconsistent") as refusal:
        cx.Ontology(shared / "inputs/inconsistent.owl")
    assert len(str(refusal.value).splitlines()) == 1 + 4
    with pytest.warns(cx.InputWarning, match="MotorSailer"):
        boats = cx.Ontology(shared / "inputs/unsatisfiable_class.owl")
    assert boats.justify("Thing", {"MotorSailer": True}).conflicts == (("MotorSailer",),)


def test_awkward_ontologies_get_the_listed_status(shared):
    folder = shared / "inputs/ontologies"
    cases = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    assert len(cases) == 16
    for case in cases:
        try:
            status = (
                cx.Ontology(folder / case["file"]).justify(case["target"], case["observations"], time_limit=3).status
            )
        except cx.InputError:
            status = "refused"
        assert status in case["status"].split(" or "), case


def test_same_short_name(shared):
    ontology = cx.Ontology(shared / "inputs/same_short_name.owl")
    with pytest.raises(cx.InputError, match="ambiguous") as refusal:
        ontology.justify("Crane", {})
    iris = [part.split(">")[0] for part in str(refusal.value).split("<")[1:]]
    assert len(iris) == 2
    assert [ontology.justify(iri, {iris[0]: True}).status == "justified" for iri in iris] == [True, False]


def test_real_xtrains_labels_need_aliases(shared, cli):
    command = ("inspect", shared / "inputs/xtrains_type_a_labels.csv", "--ontology", shared / "ontologies/XTRAINS.owl")
    code, _, error = cli(*command)
    aliases = [f"{name}=has some {name}" for name in ("ReinforcedCar", "PassengerCar", "EmptyWagon")]
    assert code == 2 and "violate the ontology" in error and "every row is consistent" in error
    assert all(f'--alias "{alias}"' in error for alias in aliases)
    _, _, error = cli(*command, *(part for alias in aliases for part in ("--alias", alias)))
    assert "violate" not in error and "1,000 images are not in" in error
