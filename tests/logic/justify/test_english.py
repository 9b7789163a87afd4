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


def premise(ontology, name, holds):
    return ontology.justify(name if holds else f"not {name}", {name: holds}).arguments[0].text.split(". So ")[0]


@pytest.mark.parametrize(
    ("label", "said", "denied"),
    [
        ("red border", "It has a red border", "It has no red border"),
        ("Stripes", "It has stripes", "It has no stripes"),
        ("cytoplasm_vacuole", "It has a cytoplasm vacuole", "It has no cytoplasm vacuole"),
        ("Longneck", "It has a long neck", "It has no long neck"),
        ("cocktail", "It is a cocktail", "It is not a cocktail"),
        ("Flys", "It flies", "It does not fly"),
        ("Hibernate", "It hibernates", "It does not hibernate"),
        ("benign", "It is benign", "It is not benign"),
        ("trousers", "It is a pair of trousers", "It is not a pair of trousers"),
        ("granule_type: nil", "It has no granules", "It has granules"),
        ("wing pattern: none", "It has no wing pattern", "It has a wing pattern"),
        ("Posterior_features: no", "It has no posterior features", "It has posterior features"),
        ("Halo: yes", "It has a halo", "It has no halo"),
        ("malignant: no", "It is not malignant", "It is malignant"),
        ("chromatin_density: loosely", "Its chromatin density is loose", "Its chromatin density is not loose"),
        ("colour: red border", "It has a red border", "It has no red border"),
        ("eye colour: amber", "Its eye colour is amber", "Its eye colour is not amber"),
        ("site: left leg", "Its site is left leg", "Its site is not left leg"),
        ("shape: octagon", "Its shape is an octagon", "Its shape is not an octagon"),
        ("symbol: two cars", "It shows two cars", "It does not show two cars"),
        ("symbol: number 20", "It shows the number 20", "It does not show the number 20"),
        ("symbol: blank", "Its symbol is blank", "Its symbol is not blank"),
        ("has_wing_color::brown", "Its wing color is brown", "Its wing color is not brown"),
        ("has_wing_shape::rounded-wings", "It has rounded wings", "It has no rounded wings"),
        ("Calcifications: in a mass", "Its calcifications are in a mass", "Its calcifications are not in a mass"),
        ("Signs: breast scar", "Its signs include breast scar", "Its signs do not include breast scar"),
        ("Margin: not sharp - torn", "Its margin is 'not sharp - torn'", "Its margin is not 'not sharp - torn'"),
        ("BIRADS: 4a", "Its BIRADS is 4a", "Its BIRADS is not 4a"),
    ],
)
def test_attributes_in_english(tmp_path, label, said, denied):
    ontology = ontology_of(tmp_path, f'Declaration(Class(:A)) AnnotationAssertion(rdfs:label :A "{label}")')
    assert (premise(ontology, "A", True), premise(ontology, "A", False)) == (said, denied)


def test_a_part_that_a_property_links_to_is_a_thing_of_its_own(tmp_path):
    ontology = ontology_of(tmp_path, "SubClassOf(:Cat ObjectSomeValuesFrom(:has :Tail)) SubClassOf(:LongTail :Tail)")
    assert (premise(ontology, "Tail", True), premise(ontology, "LongTail", True)) == (
        "It is a tail",
        "It is a long tail",
    )


def test_one_of_many_unrelated_nouns_is_an_attribute_and_no_kind(tmp_path):
    nouns = ["Fish", "Ocean", "Cave", "Meat", "Group", "Hunter"]
    ontology = ontology_of(
        tmp_path, " ".join(f"SubClassOf(:Seal :{noun})" for noun in nouns) + " SubClassOf(:Cat :Pet)"
    )
    assert [premise(ontology, name, True) for name in ("Fish", "Hunter", "Seal", "Pet")] == [
        "It has the attribute 'fish'",
        "It is a hunter",
        "It is a seal",
        "It is a pet",
    ]


@pytest.mark.parametrize(
    ("wording", "said", "denied"),
    [
        ("it eats fish", "It eats fish", "It does not eat fish"),
        ("Eats fish.", "It eats fish", "It does not eat fish"),
        ("It has no legs", "It has no legs", "It has legs"),
        ("it does not swim", "It does not swim", "It is not true that it does not swim"),
        ("fish are eaten", "It is true that fish are eaten", "It is not true that fish are eaten"),
    ],
)
def test_an_ontologys_own_wording_wins_and_is_saved(tmp_path, wording, said, denied):
    note = f'AnnotationAssertion(<http://www.w3.org/2004/02/skos/core#altLabel> :Fish "{wording}"@en-x-wording)'
    ontology_of(tmp_path, f"Declaration(Class(:Fish)) {note}").write(tmp_path / "saved.owl")
    saved = cx.Ontology(tmp_path / "saved.owl")
    assert (premise(saved, "Fish", True), premise(saved, "Fish", False)) == (said, denied)


def test_the_written_signs_read_as_english(shared):
    signs = cx.Ontology(shared / "data/signs/signs.ttl")
    answer = signs.justify("no overtaking by lorries", dict.fromkeys(["Round", "RedBorder", "LorryAndCar"], True))
    assert answer.arguments[0].text == (
        "It is round, has a red border and shows a lorry and car. So it is 'no overtaking by lorries'."
    )
