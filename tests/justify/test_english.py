import pytest
from helpers import ontology_of

import cadnn_xai as cx

OBO = """format-version: 1.4
ontology: t
""" + "".join(
    f"\n[{'Typedef' if key[0] == 'R' else 'Term'}]\nid: {key}\nname: {name}\n"
    for key, name in {
        "T:1": "petal of flower", "T:2": "epidermis", "T:3": "regulation of growth", "T:4": "NK cell", "T:5": "xylem",
        "T:6": "unicellular", "T:7": "cell_shape: round", "T:8": "granularity", "T:9": "leaf", "T:10": "has_tail",
        "PATO:1": "emarginate", "PATO:2": "decreased length", "NCBITaxon:1": "Bilateria",
        "R:1": "part_of", "R:2": "develops from", "R:3": "has part", "R:4": "has quality", "R:5": "member of",
        "R:6": "lacks_part", "R:7": "negatively regulates", "R:8": "adjacent to", "R:9": "has primary input",
    }.items()
)  # fmt: skip


@pytest.fixture(scope="module")
def plants(tmp_path_factory):
    (path := tmp_path_factory.mktemp("english") / "t.obo").write_text(OBO)
    return cx.Ontology(path)


@pytest.mark.parametrize(
    ("expression", "english"),
    [
        ("T:1", "It is a petal of flower"),
        ("T:2", "It is an epidermis"),
        ("T:3", "It is regulation of growth"),
        ("T:4", "It is an NK cell"),
        ("not xylem", "It is not xylem"),
        ("unicellular", "It is unicellular"),
        ("not T:7", "Its cell shape is not round"),
        ("leaf and T:7", "It is a leaf and its cell shape is round"),
        ("not granularity", "It does not have granularity"),
        ("has_tail", "It has a tail"),
        ("emarginate", "It is emarginate"),
        ("PATO:2", "It has decreased length"),
        ("Bilateria", "It is in the taxon Bilateria"),
        ("part_of some leaf", "It is part of a leaf"),
        ("not (part_of some leaf)", "It is not part of a leaf"),
        ("not (R:2 some xylem)", "It does not develop from xylem"),
        ("R:3 min 2 leaf", "It has at least 2 leaves"),
        ("R:3 min 2 T:1", "It has at least 2 petals of flower"),
        ("R:4 some emarginate", "It is emarginate"),
        ("R:5 some leaf", "It is a member of a leaf"),
        ("lacks_part some T:2", "It lacks an epidermis"),
        ("not (R:7 some T:3)", "It does not negatively regulate regulation of growth"),
        ("R:8 some unicellular", "It is adjacent to something unicellular"),
        ("R:9 some leaf", "It has a leaf as a primary input"),
    ],
)
def test_terms_and_relations_in_english(plants, expression, english):
    assert plants.justify(expression, {expression: True}).arguments[0].text.startswith(f"{english}.")


@pytest.mark.parametrize(
    ("axiom", "target", "shown"),
    [
        (f"DisjointClasses(:A {' '.join(f':B{n}' for n in range(36))})", "not B7", "A DisjointWith B7"),
        ("EquivalentClasses(:A ObjectIntersectionOf(:B :C :D :E))", "B and D", "A SubClassOf B and D"),
        ("DisjointUnion(:B :A :C :D :E)", "B", "A SubClassOf B"),
    ],
)
def test_only_the_needed_part_of_a_long_axiom_is_shown(tmp_path, axiom, target, shown):
    ontology = ontology_of(tmp_path, axiom)
    answer = ontology.justify(target, {"A": True})
    assert str(answer).splitlines()[-1].strip() == f"{shown} (part of a longer axiom)"
    assert list(answer.justifications[0].axioms) == ontology.axiom_texts()


def test_a_long_axiom_that_is_all_needed_is_shown_whole(tmp_path):
    ontology = ontology_of(tmp_path, "EquivalentClasses(:A ObjectIntersectionOf(:B :C :D :E))")
    assert ontology.justify("A", dict.fromkeys("BCDE", True)).arguments[0].excerpts == tuple(ontology.axiom_texts())
