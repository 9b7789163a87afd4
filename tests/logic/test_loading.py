import contextlib
import socket
import unicodedata

import owlready2
import pytest
from fuzzing import capped
from helpers import DOCUMENTS, TRAINS, TURTLE, functional, ontology_of, rdf
from hypothesis import given, settings
from hypothesis import strategies as st

import cadnn_xai as cx


@pytest.mark.filterwarnings("ignore:.*Manchester")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("syntax", DOCUMENTS)
def test_each_syntax_is_told_by_content(tmp_path, syntax, encoding):
    (tmp_path / "a.owl").write_bytes(DOCUMENTS[syntax].replace("\n", "\r\n").encode(encoding))
    answer = cx.Ontology(tmp_path / "a.owl").justify("B", {"Café": True})
    assert answer.justifications[0].axioms == ("Café SubClassOf B",)


def test_an_owlready2_ontology_with_an_import():
    world = owlready2.World()
    base, main = world.get_ontology("http://example.org/base#"), world.get_ontology("http://example.org/main#")
    with base:
        dog = type("Dog", (type("Animal", (owlready2.Thing,), {}),), {})
    with main:
        type("Puppy", (dog,), {})
    main.imported_ontologies.append(base)
    assert cx.Ontology(main).justify("Animal", {"Puppy": True}).status == "justified"


def test_imports_may_be_circular_and_in_another_syntax(tmp_path):
    (tmp_path / "base.ttl").write_text(
        TURTLE + "<http://example.org/base> a owl:Ontology ; owl:imports <http://example.org/t.ofn> .", encoding="utf-8"
    )
    ontology = ontology_of(tmp_path, "Import(<http://example.org/base>) SubClassOf(:B :C)")
    assert ontology.justify("C", {"Café": True}).status == "justified"


@pytest.mark.parametrize("kind", ["import", "entity", "doctype"])
def test_loading_opens_no_connection(tmp_path, kind):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/x"
        body = '<owl:Class rdf:about="#A">{}</owl:Class>'
        text = {
            "import": rdf(
                f'<owl:Ontology rdf:about=""><owl:imports rdf:resource="{url}"/></owl:Ontology>' + body.format("")
            ),
            "entity": rdf(
                body.format("<rdfs:label>&x;</rdfs:label>"), f'<!DOCTYPE rdf:RDF [<!ENTITY x SYSTEM "{url}">]>'
            ),
            "doctype": rdf(body.format(""), f'<!DOCTYPE rdf:RDF SYSTEM "{url}">'),
        }[kind]
        (tmp_path / "a.owl").write_text(text)
        with contextlib.nullcontext() if kind == "doctype" else pytest.raises(cx.InputError):
            cx.Ontology(tmp_path / "a.owl")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("<!DOCTYPE html><html><body>Not found</body></html>", "not an ontology"),
        ('{"@context": {', "not valid JSON-LD"),
        ('{"@context": "http://example.org/context", "@id": "a"}', "nothing is downloaded"),
        ("[Term]\nid: A:1\nis_a\n", "line 3"),
        ("ontology: a\nowl\\-axioms: x\n", "line 2"),
        (rdf(""), "no OWL classes"),
        (rdf("<owl:Class>"), r"not well-formed.*line 3"),
        ("just some words", "not valid Turtle"),
        (functional("SubClassOf(:A"), "cannot be parsed"),
        (functional("Declaration(ObjectComplementOf(:A))"), "cannot be parsed"),
        (functional('AnnotationAssertion(4 :A "a")'), "cannot be parsed"),
        (functional("SubClassOf(:A " + "ObjectComplementOf(" * 300 + ":B" + ")" * 301), "nested deeper"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "bad.owl").write_text(text, encoding="utf-8")
    with pytest.raises(cx.InputError, match=rf"bad\.owl: .*{cause}"):
        cx.Ontology(tmp_path / "bad.owl")


def test_a_long_run_of_spaces_is_passed_over_once(tmp_path):
    (tmp_path / "a.ofn").write_text(functional(f"SubClassOf(:A{' ' * 10**6}:B)") + " " * 10**6)
    with capped():
        assert cx.Ontology(tmp_path / "a.ofn").classes == ("A", "B")


def test_a_datatype_outside_owl_2_warns_and_loads(tmp_path):
    with pytest.warns(cx.InputWarning, match="date"):
        ontology = ontology_of(tmp_path, "DataPropertyRange(:born xsd:date) SubClassOf(:A :B)")
    assert ontology.justify("B", {"A": True}).status == "justified"


@pytest.mark.parametrize(
    "spelling",
    [
        "has some PassengerCar",
        "HAS Some passenger_car",
        "has some 'passenger car'",
        "(has some (PassengerCar))",
        "Carriage",
    ],
)
def test_spellings_of_one_expression(spelling):
    ontology = cx.Ontology(TRAINS, aliases={"Carriage": "has some PassengerCar"})
    assert ontology.expression(spelling) is ontology.expression("has some PassengerCar")


def test_an_alias_may_shadow_a_class_and_stand_inside_an_expression():
    ontology = cx.Ontology(
        TRAINS, aliases={"PassengerCar": "has some PassengerCar", "Armour": "has some ReinforcedCar"}
    )
    assert ontology.justify("WarTrain", {"PassengerCar and Armour": True}).status == "justified"
    assert ontology.justify("PassengerTrain", {"has min 2 PassengerCar": True}).status == "justified"


def test_decomposed_accents_name_the_same_class(tmp_path):
    ontology = ontology_of(tmp_path, 'SubClassOf(:X_0001 :B) AnnotationAssertion(rdfs:label :X_0001 "crème brûlée"@fr)')
    assert ontology.justify("B", {unicodedata.normalize("NFD", "Crème Brûlée"): True}).status == "justified"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("WarTrian", "Did you mean 'WarTrain'"),
        ("has min 2 PasengerCar", "Did you mean 'PassengerCar'"),
        ("has some", "must follow"),
        ("WarTrain LongTrain and TypeA", "goes wrong at 'LongTrain'"),
        ("(WarTrain", "goes wrong"),
        ("has", "names no class"),
        ("has min -1 Wagon", "goes wrong|number"),
        ("(" * 60 + "TypeA" + ")" * 60, "limit"),
    ],
)
def test_a_bad_expression_says_why(trains_ontology, text, cause):
    with pytest.raises(cx.InputError, match=cause):
        trains_ontology.justify(text, {})


WORDS = [
    "has",
    "some",
    "only",
    "min",
    "max",
    "value",
    "2",
    "not",
    "and",
    "or",
    "(",
    ")",
    "{",
    "}",
    "Wagon",
    "TypeA",
    "Self",
    "'",
    '"',
    "inverse",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=7))
def test_any_text_is_refused_or_parsed_whole(trains_ontology, words):
    try:
        written = trains_ontology.render(trains_ontology.expression(" ".join(words)))
    except cx.InputError:
        return
    assert all(name in written for name in ("Wagon", "TypeA", "has") if name in words)
