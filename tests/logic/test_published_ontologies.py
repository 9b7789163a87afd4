"""What published files bring: OBO, SKOS, statements outside OWL 2 DL, missing imports, and size."""

import json
import multiprocessing
import pickle
import time

import pytest
from helpers import TRAINS, functional, ontology_of

import cadnn_xai as cx

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
OBO = """format-version: 1.2
ontology: cl

[Term]
id: CL:0000738
name: leukocyte

[Term]
id: CL:0000775
name: neutrophil
synonym: "neutrocyte" EXACT []
synonym: "poly" RELATED []
is_a: CL:0000738 ! leukocyte

[Term]
id: CL:0000576
name: monocyte
intersection_of: CL:0000738
intersection_of: has_part CL:0000001
"""


@pytest.fixture
def cells(tmp_path):
    (tmp_path / "cells.obo").write_text(OBO)
    return tmp_path / "cells.obo"


@pytest.mark.parametrize("name", ["neutrophil", "neutrocyte", "CL:0000775", "CL_0000775"])
def test_the_names_of_an_obo_term(cells, name):
    answer = cx.Ontology(cells).justify("leukocyte", {name: True})
    assert answer.justifications[0].axioms == ("neutrophil SubClassOf leukocyte",)


def test_a_synonym_that_is_not_exact_names_nothing(cells):
    assert not cx.Ontology(cells).knows("poly")


def test_concepts_can_be_the_children_of_a_term(cells, cli):
    assert cx.Ontology(cells).children("CL:0000738") == ["monocyte", "neutrophil"]
    _, printed, _ = cli("inspect", cells, "--classes", "leukocyte", "--concepts", "children of leukocyte", "--json")
    assert json.loads(printed)["relevance"] == {"leukocyte": {"monocyte": True, "neutrophil": True}}
    with pytest.raises(cx.InputError, match="no class to be below"):
        cx.Ontology(cells).children("neutrophil")


def test_a_missing_import_can_be_skipped(tmp_path, cli):
    (path := tmp_path / "a.ofn").write_text(functional("Import(<urn:absent>) SubClassOf(:A :B)"))
    question = ("justify", path, "--target", "B", "--observe", "A")
    assert "--skip-missing-imports" in cli(*question)[2]
    assert "B: justified" in cli(*question, "--skip-missing-imports")[1]
    with pytest.warns(cx.InputWarning, match="urn:absent"):
        cx.Ontology(path, skip_missing_imports=True)


def test_a_rule_that_was_set_aside_is_named_where_it_may_matter(tmp_path):
    rule = """DLSafeRule(Body(DataPropertyAtom(:size Variable(:x) Variable(:n))
        BuiltInAtom(<http://www.w3.org/2003/11/swrlb#greaterThan> Variable(:n) "3"^^xsd:integer))
        Head(ClassAtom(:Big Variable(:x))))"""
    with pytest.warns(cx.InputWarning, match="set aside"):
        ontology = ontology_of(tmp_path, f"{rule} SubClassOf(:Kayak :Boat) SubClassOf(:Big :Heavy)")
    assert ontology.justify("Kayak", {"Boat": True}).status == "unsupported"
    answer = ontology.justify("Heavy", {"size value 5": True})
    assert answer.status == "undecided" and "greaterThan" in answer.cause and answer.cause in str(answer)


def test_hermit_is_stopped_at_the_time_limit(tmp_path):
    holes = " ".join(f":h{n}" for n in range(30))
    ontology = ontology_of(tmp_path, f"SubClassOf(:A ObjectAllValuesFrom(:r ObjectOneOf({holes})))")
    started = time.monotonic()
    assert ontology.justify("Nothing", {"A": True, "r min 31 Thing": True}, time_limit=1).status == "undecided"
    assert time.monotonic() - started < 20  # it would take years


def status_by_hermit(ontology):
    return ontology.justify("TypeA", {"WarTrain": True}).status


@pytest.mark.slow
def test_a_forked_worker_has_its_own_hermit_and_a_copy_keeps_its_engine(tmp_path):
    ontology = ontology_of(tmp_path, "SubClassOf(:WarTrain :TypeA)", engine="hermit")
    assert status_by_hermit(ontology) == "justified"
    assert pickle.loads(pickle.dumps(ontology)).engine == "hermit"
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(status_by_hermit, [ontology]).get(120) == "justified"


def test_only_the_module_of_a_large_ontology_is_saved(tmp_path):
    tree = " ".join(f"SubClassOf(:N{n} :N{n // 2})" for n in range(2, 2_100))
    large = ontology_of(tmp_path, f'{tree} AnnotationAssertion(rdfs:label :N9 "nine")', aliases={"Odd": "N33"})
    cx.Justifier(large, classes=["N2", "N3"], concepts=["nine", "N12"]).write(tmp_path)
    saved = cx.Ontology(tmp_path / "ontology.owl", aliases=large.aliases)
    assert len(saved.axiom_texts()) == 9
    for target in ("N2", "N3", "N4"):
        assert saved.justify(target, {"nine": True}) == large.justify(target, {"nine": True})
    cx.Justifier(cx.Ontology(TRAINS), classes=["TypeA"], concepts=["WarTrain"]).write(tmp_path)
    assert cx.Ontology(tmp_path / "ontology.owl").axiom_texts() == cx.Ontology(TRAINS).axiom_texts()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "term", "ancestor"),
    [
        ("cell-blood.owl", "CL:0000775", "leukocyte"),
        ("cell-blood.obo", "vascular cord", "anatomical entity"),
        ("plant.obo", "petal", "plant organ"),
        ("pato.obo", "light purple", "color"),
    ],
)
def test_ancestors_and_descendants_in_published_files(shared, file, term, ancestor):
    ontology = cx.Ontology(shared / "ontologies" / file)
    assert ontology.justify(ancestor, {term: True}, time_limit=300).status == "justified"
    assert ontology.justify(term, {ancestor: True}, time_limit=300).status == "unsupported"
