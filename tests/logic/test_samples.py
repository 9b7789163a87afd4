"""Ontology files as people have them. `samples/expected.jsonl` has a question on each, and why the answer is right."""

import bz2
import gzip
import json
import lzma
import shutil
import warnings
from pathlib import Path

import pytest
from helpers import DOCUMENTS, OWL, functional

import cadnn_xai as cx
from cadnn_xai.logic.owl import documents

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
SAMPLES = Path(__file__).with_name("samples")
CASES = [json.loads(line) for line in (SAMPLES / "expected.jsonl").read_text().splitlines()]
PREFIXES = f"""@prefix : <http://example.org/t#> . @prefix owl: <{OWL}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""


def loaded(folder, text, name="main.owl", **options):
    (folder / name).write_text(text, encoding="utf-8")
    return cx.Ontology(folder / name, **options)


def follows(ontology, observation, target):
    return {"justified": True, "unsupported": False}[ontology.justify(target, {observation: True}).status]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_each_sample(case):
    if "refused" in case["status"]:
        with pytest.raises(cx.InputError, match=r"the import <http://example\.org/\w+/\w+> was not found"):
            cx.Ontology(SAMPLES / case["file"])
    else:
        answer = cx.Ontology(SAMPLES / case["file"]).justify(case["target"], case["observations"])
        assert answer.status == case["status"]


IMPORTER = functional("<http://example.org/main> Import(<http://example.org/lib/core>) SubClassOf(:A :B)")
NEIGHBOURS = {
    "turtle": PREFIXES + "<NAME> a owl:Ontology . :B rdfs:subClassOf :C .",
    "turtle version": PREFIXES + "<urn:x> a owl:Ontology ; owl:versionIRI <NAME> . :B rdfs:subClassOf :C .",
    "turtle with no header": PREFIXES + ":B rdfs:subClassOf :C . <NAME#D> a rdfs:Class .",
    "functional": functional("<NAME> SubClassOf(:B :C)"),
    "functional version": functional("<urn:x> <NAME> SubClassOf(:B :C)"),
    "manchester": "Prefix: : <http://example.org/t#>\nOntology: <NAME>\nClass: C\nClass: B SubClassOf: C",
    "owlxml": f'<Ontology xmlns="{OWL}" xml:base="http://example.org/t" ontologyIRI="NAME">'
    '<SubClassOf><Class IRI="#B"/><Class IRI="#C"/></SubClassOf></Ontology>',
    "obo": "ontology: NAME\nidspace: T http://example.org/t#\n\n[Term]\nid: T:B\nis_a: T:C",
}


@pytest.mark.parametrize("syntax", NEIGHBOURS)
def test_a_neighbour_is_the_import_only_if_it_says_so(tmp_path, syntax):
    (tmp_path / "core.owl").write_text(NEIGHBOURS[syntax].replace("NAME", "http://example.org/other/core"))
    with pytest.raises(cx.InputError, match=r"was not found.*core\.owl is"):
        loaded(tmp_path, IMPORTER)
    assert not loaded(tmp_path, IMPORTER, skip_missing_imports=True).knows("C")
    (tmp_path / "core.ttl").write_text(NEIGHBOURS[syntax].replace("NAME", "http://example.org/lib/core"))
    assert follows(loaded(tmp_path, IMPORTER), "A", "C")


def test_a_neighbour_that_only_mentions_the_import_is_not_it(tmp_path):
    mention = "<urn:x> a owl:Ontology ; owl:priorVersion <NAME> . <NAME> a owl:Ontology ."
    (tmp_path / "core.ttl").write_text(PREFIXES + mention.replace("NAME", "http://example.org/lib/core"))
    with pytest.raises(cx.InputError, match="was not found"):
        loaded(tmp_path, IMPORTER)


def test_an_ontology_that_another_file_mentions_is_still_imported(tmp_path):
    (tmp_path / "core.ofn").write_text(NEIGHBOURS["functional"].replace("NAME", "http://example.org/lib/core"))
    (tmp_path / "mention.ttl").write_text(PREFIXES + "<http://example.org/lib/core> a owl:Ontology .")
    (tmp_path / "importer.ofn").write_text(IMPORTER)
    assert follows(loaded(tmp_path, functional("Import(<mention.ttl>) Import(<importer.ofn>)")), "A", "C")


def test_the_catalog_may_name_any_file_and_a_moved_file_is_found_beside(tmp_path):
    (tmp_path / "core.owl").write_text(functional("<urn:renamed> SubClassOf(:B :C)"))
    assert follows(loaded(tmp_path, functional("Import(<file:/old/place/core.owl>) SubClassOf(:A :B)")), "A", "C")
    entry = '<uri name="http://example.org/lib/core" uri="core.owl"/>'
    (tmp_path / "catalog-v001.xml").write_text(f"<catalog>{entry}</catalog>")
    assert follows(loaded(tmp_path, IMPORTER), "A", "C")


def test_a_relative_import_is_first_sought_beside_the_file_that_makes_it(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/a.ofn").write_text(functional("Import(<core.ofn>)"))
    (tmp_path / "lib/core.ofn").write_text(functional("SubClassOf(:B :C)"))
    (tmp_path / "core.ofn").write_text(functional("Declaration(Class(:C))"))
    assert follows(loaded(tmp_path, functional("Import(<lib/a.ofn>) SubClassOf(:A :B)")), "A", "C")


@pytest.mark.parametrize(
    ("base", "relative", "whole"),
    [("t#", "B", "t#B"), ("t", "2#B", "t2#B"), ("t", "/a:B", "t/a:B"), ("t/", "B", "t/B"), ("t/u", "../B", "B")],
)
def test_a_relative_iri_in_owl_xml_is_the_class_that_is_also_written_whole(tmp_path, base, relative, whole):
    link = '<SubClassOf><Class IRI="{}"/><Class IRI="{}"/></SubClassOf>'.format
    axioms = link("urn:A", relative) + link(f"http://example.org/{whole}", "urn:C")
    ontology = loaded(tmp_path, f'<Ontology xmlns="{OWL}" xml:base="http://example.org/{base}">{axioms}</Ontology>')
    assert follows(ontology, "A", "C")


def obo(*frames, header="ontology: t"):
    """Frames are given with `;` between their lines."""
    return "\n\n".join([header, *(frame.replace("; ", "\n") for frame in frames)])


@pytest.mark.parametrize(
    ("frames", "axioms"),
    [
        (
            ["[Instance]; id: i; instance_of: A; relationship: r j; property_value: note j", "[Term]; id: A; is_a: B"],
            ["ClassAssertion(:A :i)", "ObjectPropertyAssertion(:r :i :j)", "SubClassOf(:A :B)"],
        ),
        (
            ['[Term]; id: A; relationship: r B { minCardinality=1 , note="a=b}", max_cardinality = 3 } ! x=1'],
            ["SubClassOf(:A ObjectIntersectionOf(ObjectMinCardinality(1 :r :B) ObjectMaxCardinality(3 :r :B)))"],
        ),
        (
            ["[Term]; id: A; is_a: B {gci_relation=r, gci_filler=C}"],
            ["SubClassOf(ObjectIntersectionOf(:A ObjectSomeValuesFrom(:r :C)) :B)"],
        ),
        (
            [
                "[Term]; id: A; intersection_of: B; intersection_of: r C; relationship: r D {cardinality=2}",
                "[Typedef]; id: r; is_class_level: true",
            ],
            [
                "EquivalentClasses(:A ObjectIntersectionOf(:B ObjectHasValue(:r :C)))",
                "SubClassOf(:A ObjectExactCardinality(2 :r :D))",
            ],
        ),
        (
            ["[Term]; id: A; union_of: B; union_of: C", "[Term]; id: A; union_of: D; union_of: E"],
            ["EquivalentClasses(:A ObjectUnionOf(:B :C :D :E))"],
        ),
    ],
    ids=["instances", "loose qualifiers", "a condition", "class level", "two frames of one term"],
)
def test_obo_means_what_its_specification_says(tmp_path, frames, axioms):
    expected = loaded(tmp_path, functional(" ".join(axioms))).axiom_texts()
    assert loaded(tmp_path, obo(*frames)).axiom_texts() == expected


def test_owl_axioms_in_an_obo_header_may_be_bare_and_broken_over_lines(tmp_path):
    header = "ontology: t\ndc.title: T\nowl-axioms: SubClassOf(:T_1\nowl-axioms: :T_2)"
    assert follows(loaded(tmp_path, obo("[Term]; id: T:1", header=header)), "T:1", "T:2")


@pytest.mark.parametrize(
    ("xrefs", "identifier"),
    [("xref: X:1; xref: RO:2", "RO:2"), ("xref: X:1; xref: MY:2", "MY:2"), ("xref: OBO_REL:bears", "OBO_REL:bears")],
)
def test_which_xref_identifies_a_relation(tmp_path, xrefs, identifier):
    frames = ["[Term]; id: A; relationship: bears B", f"[Term]; id: C; relationship: {identifier} B"]
    header = "ontology: t\nidspace: MY http://example.org/my#"
    ontology = loaded(tmp_path, obo(*frames, f"[Typedef]; id: bears; {xrefs}", header=header))
    assert sorted(ontology.axiom_texts()) == ["A SubClassOf bears some B", "C SubClassOf bears some B"]


def test_a_relation_may_be_described_in_an_imported_obo_file(tmp_path):
    typedefs = ["[Typedef]; id: inside; is_transitive: true", "[Typedef]; id: see; is_metadata_tag: true"]
    (tmp_path / "links.obo").write_text(obo(*typedefs, header="ontology: links"))
    terms = ["[Term]; id: A; relationship: inside B; relationship: see C", "[Term]; id: B; relationship: inside C"]
    ontology = loaded(tmp_path, obo(*terms, header="ontology: t\nimport: http://purl.obolibrary.org/obo/links.owl"))
    assert follows(ontology, "A", "inside some C") and not ontology.knows("see some C")


def test_an_obo_name_may_hold_braces(tmp_path):
    frame = '[Term]; id: T:0001; name: 2-{[(a)b]}c {source="x"}; is_a: B; my_own_tag: x'
    assert follows(loaded(tmp_path, obo(frame)), "2-{[(a)b]}c", "B")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("is-a: B", "line 5.*'is_a'"),
        ("relationships: r B", "line 5.*'relationship'"),
        ('is_a: B {gci_relation="r"}', "gci_filler"),
    ],
)
def test_obo_logic_that_would_be_lost_is_refused(tmp_path, line, cause):
    with pytest.raises(cx.InputError, match=cause):
        loaded(tmp_path, obo(f"[Term]; id: A; {line}"))


@pytest.mark.parametrize(
    "link",
    [
        ":A a owl:Class . :B a skos:Concept ; skos:narrower :A .",
        ":A a skos:Concept ; skos:broadMatch :B . :B a skos:Concept .",
        ":A a owl:Class . :B a skos:Concept ; skos:exactMatch :A .",
    ],
)
def test_skos_links_between_concepts_and_classes(tmp_path, link):
    assert follows(loaded(tmp_path, PREFIXES + link), "A", "B")


def test_a_broader_link_that_is_not_read_is_named(tmp_path):
    classes = PREFIXES + ":A a owl:Class ; skos:broader :B ; skos:broadMatch <urn:elsewhere> . :B a owl:Class ."
    with pytest.warns(cx.InputWarning, match="A to B"):
        ontology = loaded(tmp_path, classes)
    assert ontology.classes == ("A", "B") and not follows(ontology, "A", "B")
    with warnings.catch_warnings(action="error"):
        loaded(tmp_path, classes + ":A rdfs:subClassOf :B .")


def test_skos_xl_labels_are_names_and_no_classes(tmp_path):
    labels = 'xl:prefLabel [ a xl:Label ; xl:literalForm "bud" ] ; xl:altLabel [ xl:literalForm "eye" ]'
    ontology = loaded(tmp_path, f"{PREFIXES} :c1 a skos:Concept ; {labels} .")
    assert ontology.classes == ("bud",) and ontology.expression("eye") is ontology.expression("bud")


MANCHESTER = "Prefix: : <http://example.org/t#>\nOntology: <urn:t>\nObjectProperty: r\nClass: A\nClass: B\n"


@pytest.mark.parametrize("name", ["AND", "Or", "NOT", "That", "Inverse", "Self", "Max", "Value"])
def test_a_class_named_like_a_keyword(tmp_path, name):
    frames = f"Class: {name} SubClassOf: B\nClass: C SubClassOf: {name} AND A, r some {name}, r min 2 {name}"
    ontology = loaded(tmp_path, MANCHESTER + frames)
    assert follows(ontology, "C", f"A and {name}") and follows(ontology, f"r some {name}", "r some B")
    assert follows(ontology, "C", "r min 2 B") and not follows(ontology, "C", "r Self")


def test_the_sections_that_the_owl_api_adds_to_manchester_syntax(tmp_path):
    frames = "Class: C SuperClassOf: A Individuals: i, j\nObjectProperty: s SuperPropertyOf: r"
    axioms = "SubClassOf(:A :C) ClassAssertion(:C :i) ClassAssertion(:C :j) SubObjectPropertyOf(:r :s)"
    assert loaded(tmp_path, MANCHESTER + frames).axiom_texts() == loaded(tmp_path, functional(axioms)).axiom_texts()


def graph_of(*edges, **axioms):
    """Names are given without their namespace, after a `~`."""
    nodes = [{"id": "~i", "type": "INDIVIDUAL"}, {"id": "~note", "type": "PROPERTY", "propertyType": "ANNOTATION"}]
    synonyms = [{"pred": "hasExactSynonym", "val": "first"}, {"pred": "hasBroadSynonym", "val": "letter"}]
    nodes.append({"id": "~A", "type": "CLASS", "meta": {"synonyms": synonyms}})
    edges = [dict(zip(("sub", "pred", "obj"), edge.split(), strict=True)) for edge in edges]
    return json.dumps({"graphs": [{"nodes": nodes, "edges": edges, **axioms}]}).replace("~", "http://example.org/t#")


def test_every_part_of_an_obo_graph(tmp_path):
    edges = ["~A is_a ~B", "~A ~r ~C", "~r subPropertyOf ~s", "~r inverseOf ~t", "~i type ~A", "~i ~r ~j"]
    only = {"sub": "~B", "pred": "~r", "obj": "~D"}
    definition = {"definedClassId": "~D", "genusIds": ["~B"], "restrictions": [{"propertyId": "~s", "fillerId": "~C"}]}
    text = graph_of(
        *edges,
        "~A ~note ~B",
        equivalentNodesSets=[{"nodeIds": ["~B", "~E"]}],
        logicalDefinitionAxioms=[definition, {"definedClassId": "~F", "genusIds": ["~B"], "restrictions": [None]}],
        domainRangeAxioms=[
            {"predicateId": "~r", "domainClassIds": ["~B"], "rangeClassIds": ["~C"], "allValuesFromEdges": [only]}
        ],
        propertyChainAxioms=[{"predicateId": "~s", "chainPredicateIds": ["~s", "~r"]}],
    )
    axioms = """SubClassOf(:A :B) SubClassOf(:A ObjectSomeValuesFrom(:r :C)) SubObjectPropertyOf(:r :s)
        InverseObjectProperties(:r :t) ClassAssertion(:A :i) ObjectPropertyAssertion(:r :i :j) EquivalentClasses(:B :E)
        EquivalentClasses(:D ObjectIntersectionOf(:B ObjectSomeValuesFrom(:s :C))) SubClassOf(:F :B)
        ObjectPropertyDomain(:r :B) ObjectPropertyRange(:r :C) SubClassOf(:B ObjectAllValuesFrom(:r :D))
        SubObjectPropertyOf(ObjectPropertyChain(:s :r) :s)"""
    with pytest.warns(cx.InputWarning, match="disjoint"):
        ontology = loaded(tmp_path, text)
    assert ontology.axiom_texts() == loaded(tmp_path, functional(axioms)).axiom_texts()
    assert ontology.knows("first") and not ontology.knows("letter")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (graph_of("~A owl:disjointWith ~B"), "disjointWith"),
        (graph_of("~A is-a ~B"), "is-a"),
        (graph_of(disjointAxioms=[{}]), "disjointAxioms"),
        ('{"graphs": [{"edges": [{"sub": "A:1", "pred": "is_a"}]}]}', "'obj'"),
    ],
    ids=["OWL's word", "an unknown word", "unknown axioms", "half an edge"],
)
def test_what_an_obo_graph_cannot_mean_is_refused(tmp_path, text, cause):
    with pytest.raises(cx.InputError, match=rf"main\.owl: .*{cause}"):
        loaded(tmp_path, text)


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_a_compressed_file_is_read_whole_and_within_the_limit(tmp_path, packer, monkeypatch):
    packed, path = packer.compress(DOCUMENTS["turtle"].encode() + b" " * (3 << 20)), tmp_path / "a.owl"
    path.write_bytes(packed)
    assert follows(cx.Ontology(path), "Café", "B")
    path.write_bytes(packed[:-9])
    with pytest.raises(cx.InputError, match=r"a\.owl: cannot be unpacked"):
        cx.Ontology(path)
    monkeypatch.setattr(documents, "MOST_BYTES", 1 << 20)
    path.write_bytes(packed)
    with pytest.raises(cx.InputError, match=r"a\.owl: unpacks to more than the limit of 1 MB"):
        cx.Ontology(path)


def test_an_import_may_be_compressed(tmp_path):
    text = NEIGHBOURS["functional"].replace("NAME", "http://example.org/lib/core")
    (tmp_path / "core.owl.gz").write_bytes(gzip.compress(text.encode()))
    assert follows(loaded(tmp_path, IMPORTER), "A", "C")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_called_one(tmp_path, kind):
    with pytest.raises(cx.InputError, match="is an archive"):
        cx.Ontology(shutil.make_archive(tmp_path / "a", kind, SAMPLES / "wrong_neighbour"))
