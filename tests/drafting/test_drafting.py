"""Drafted ontologies, read back by the real reasoner and by rdflib, and counted again from the table."""

import json
import random
import shutil
import sys
from itertools import combinations, product
from unicodedata import normalize

import numpy as np
import pytest
import rdflib
from rdflib.namespace import OWL, RDF

import cadnn_xai as cx
from cadnn_xai.drafting.draft import draft_ontology
from cadnn_xai.logic.entailment import entailed_labels
from cadnn_xai.logic.turtle import Turtle


def planted(colour, size, spotted):
    return "ripe" if colour == "red" else "rotten" if size == "big" and spotted == "yes" else "unripe"


@pytest.fixture
def noisy():
    """Labels that follow `planted` but for one in fifty, beside a column that means nothing."""
    rng, rows = np.random.default_rng(0), [["image", "class", "colour", "size", "spotted", "crate"]]
    for number in range(1_500):
        values = [str(rng.choice(options)) for options in (["red", "green", "brown"], ["big", "small"], ["yes", "no"])]
        name = planted(*values) if number % 50 else str(rng.choice(["ripe", "rotten", "unripe"]))
        rows.append([f"{number}.png", name, *values, f"crate {rng.integers(6)}"])
    return rows


def test_planted_rules_are_found_through_noise(drafted, noisy):
    draft, ontology = drafted(noisy)
    assert not any("crate" in name for rule in draft["rules"] for name in rule["conditions"])
    assert len(draft["rules"]) == 4
    for colour, size, spotted in product(["red", "green", "brown"], ["big", "small"], ["yes", "no"]):
        seen = {f"colour: {colour}": True, f"size: {size}": True, "spotted": spotted == "yes"}
        follows = ontology.complete_labels(seen, names=draft["classes"])
        assert [name for name in draft["classes"] if follows[name]] == [planted(colour, size, spotted)]
    assert draft["broken"] == sum(row[1] != planted(*row[2:5]) for row in noisy[1:]) == 1_500 - draft["covered"]


def test_each_rule_is_annotated_with_its_true_counts(drafted, noisy):
    draft, ontology = drafted(noisy)
    counted = []
    for rule in draft["rules"]:
        facts = [(row[1], {f"colour: {row[2]}", f"size: {row[3]}", "spotted" * (row[4] == "yes")}) for row in noisy[1:]]
        met = [
            name for name, present in facts if all((c in present) == holds for c, holds in rule["conditions"].items())
        ]
        counted.append((rule["class"], met.count(rule["class"]), len(met) - met.count(rule["class"])))
    graph, namespace = rdflib.Graph().parse(data=draft["turtle"]), rdflib.Namespace("http://example.org/drafted/t#")
    notes = [dict(graph.predicate_objects(note)) for note in graph.subjects(RDF.type, OWL.Axiom)]
    assert all(note[namespace.learntFromData].value is True for note in notes)
    written = [
        (n[OWL.annotatedTarget].fragment, n[namespace.support].value, n[namespace.exceptions].value) for n in notes
    ]
    assert sorted(written) == sorted(counted)
    assert sum("SubClassOf" in text for text in ontology.axiom_texts()) == len(counted)


def test_labels_that_no_attribute_explains_get_no_rule(drafted):
    rng = np.random.default_rng(0)
    rows = [[f"{n}.png", *(str(rng.choice(["a", "b"])) for _ in range(5))] for n in range(1_000)]
    with pytest.warns(cx.InputWarning, match="cannot be justified: a, b"):
        assert drafted(["image,class,p,q,r,s", *rows])[0]["rules"] == []


def test_classes_that_nothing_tells_apart_are_not_merged(drafted):
    with pytest.warns(cx.InputWarning, match="necessary conditions only.*lime, pea, olive"):
        draft, ontology = drafted(
            ["class,colour,big", "lime,green,no", "pea,green,no", "olive,green,", "melon,red,yes"]
        )
    assert list(draft["definitions"]) == ["melon"]
    assert ontology.complete_labels({"pea": True}, names=["lime", "big"]) == {"pea": True, "lime": False, "big": False}
    assert ontology.justify("pea", {"colour: green": True, "big": False}).status == "unsupported"


def test_any_text_stays_a_name_of_its_own(drafted):
    names = [
        'say "hi"\\',
        "A+",
        "A-",
        "nothing",
        "a b",
        "50%",
        "猫",
        "<b>#x",
        "red and blue",
        "1st",
        "m²",
        "support",
        "+",
    ]
    draft, ontology = drafted([["class", "mark\nseen"], *([name, name] for name in names)])
    assert draft["classes"] == names and len(ontology.classes) == 2 * len(names)
    rdflib.Graph().parse(data=draft["turtle"])
    for name in names:
        follows = ontology.complete_labels({f"mark seen: {name}": True}, names=names)
        assert [other for other in names if follows[other]] == [name]


def test_one_value_in_several_unicode_forms_is_one_concept(drafted):
    draft, _ = drafted(["class,skin,size", "a,doré,big", "b,dore\u0301,small", "c,ｄｏｒé,tiny", "d,red,big"])
    assert draft["groups"]["skin"] == ["skin: doré", "skin: red"]


def test_values_that_differ_by_a_slip_are_warned_of(drafted):
    with pytest.warns(cx.InputWarning, match=r"look like one name: 'skin: red' and 'skin: red\.'\. If so"):
        drafted(["class,skin,group", "a,red,A", "b,red.,A-", "c,green,A+"])


def test_owls_own_names_are_not_taken(drafted):
    assert drafted(["class,red", "Nothing,no", "Rose,yes"])[0]["classes"] == ["class: Nothing", "class: Rose"]
    with pytest.raises(cx.InputError, match="OWL's own"):
        drafted(["class,Thing", "air,no", "rose,yes"])


def test_columns_that_are_no_attributes_are_skipped(drafted):
    rows = [f"{n}.png,{n % 2},{n % 2}.0,{n}.5,note {n},P{n // 2},here,{2 + n % 2}" for n in range(20)]
    with pytest.warns(cx.InputWarning, match="'weight' holds measurements.*'note' holds free text.*'site' has one"):
        draft, _ = drafted(["path,class,hairy,weight,note,patient,site,legs", *rows], group="patient")
    assert (draft["classes"], draft["concepts"]) == (["class: 0", "class: 1"], ["hairy", "legs: 2", "legs: 3"])


def test_lists_of_names_are_not_exclusive(drafted):
    rows = ["image,class,marks", "1.png,bad,Bruise|Scab", "2.png,good,No Mark", "3.png,bad,Scab"]
    with pytest.raises(cx.InputError, match='--means-none "No Mark"'):
        drafted(rows)
    draft, _ = drafted(rows, means_none=["No Mark"])
    assert (draft["concepts"], draft["groups"], draft["covered"]) == (["Bruise", "Scab"], {}, 3)


def test_a_long_table_drafts_as_a_wide_one(drafted, noisy):
    long = [[*row[:2], name, value] for row in noisy[1:] for name, value in zip(noisy[0][2:], row[2:], strict=True)]
    assert drafted(["image,class,attribute,value", *long])[0] == drafted(noisy)[0]


def test_the_verb_keeps_what_is_there(cli, tmp_path):
    (table := tmp_path / "t.csv").write_text("kind,colour,note\nlime,green,x\nplum,red,y")
    draft = ("ontology", table, "--class-column", "Kind", "--ignore", "note", "-o")
    assert json.loads(cli(*draft, tmp_path / "o.ttl", "--json")[1])["groups"] == {
        "colour": ["colour: green", "colour: red"]
    }
    assert "already exists" in cli(*draft, tmp_path / "o.ttl")[2]
    assert "is an input" in cli(*draft, table, "--force")[2]
    assert "plum   colour: red" in cli(*draft, tmp_path / "o.ttl", "--force")[1]
    assert "Did you mean 'kind'" in cli("ontology", table, "--class-column", "kin", "-o", tmp_path / "p.ttl")[2]


def test_the_signs_draft_entails_what_the_written_ontology_does(shared, tmp_path):
    signs = shared / "data/signs"
    draft = draft_ontology(signs / "signs.csv", class_column="sign", output=tmp_path / "o.ttl")
    ours, theirs = cx.Ontology(tmp_path / "o.ttl"), cx.Ontology(signs / "signs.ttl")
    names = [*draft["classes"], *draft["concepts"]]
    bare = [name.split(": ")[-1] for name in names]
    assert len(names) == len(theirs.classes) == 90
    # Each class alone, its definition, and its definition less each part.
    givens = [[name] for name in draft["classes"]]
    givens += [subset for whole in draft["definitions"].values() for n in (3, 2) for subset in combinations(whole, n)]
    labels = np.array([[1 if name in given else np.nan for name in names] for given in givens], np.float32)
    expected = entailed_labels(theirs, bare, labels, bare)[0]
    np.testing.assert_array_equal(entailed_labels(ours, names, labels, names)[0], expected)
    assert not np.isnan(expected[:43]).any()


def test_several_values_in_a_cell_are_several_concepts(drafted):
    rows = ["class,edge", "a,torn&curled", "b,torn", "c,curled & burnt", "d,whole"]
    draft, ontology = drafted(rows)
    assert (draft["concepts"], draft["groups"]) == (["edge: burnt", "edge: curled", "edge: torn", "edge: whole"], {})
    assert ontology.justify("a", draft["definitions"]["a"]).status == "justified"
    assert [name for name, holds in draft["definitions"]["a"].items() if holds] == ["edge: curled", "edge: torn"]


def test_one_string_is_no_list_of_columns(drafted):
    with pytest.raises(cx.InputError, match="Give a list of names"):
        drafted(["class,red,a,b", "rose,yes,1,1", "lily,no,1,0"], ignore="a,b")


def test_a_draft_carries_its_wording_into_a_saved_copy(drafted, tmp_path):
    rows = ["sign,colour,motif,Ice", "keep left,blue,bent arrow,1", "no deer,red border,deer,0", "stop,blue,line,0"]
    draft, ontology = drafted(rows, class_column="sign")
    ontology.write(tmp_path / "saved.owl")
    answer = cx.Ontology(tmp_path / "saved.owl").justify("no deer", draft["definitions"]["no deer"])
    assert answer.arguments[0].text == (
        "It has a red border, shows a deer and does not have the attribute 'ice'. So it is the sign 'no deer'."
    )


def test_symbols_as_values_give_a_draft_that_loads(drafted):
    draft, ontology = drafted(["sign,badge,red", "first stop,❶,yes", "second stop,❷,no"], class_column="sign")
    assert (len(draft["classes"]), len(draft["concepts"])) == (2, 3)
    assert ontology.justify("first stop", {"badge: ❶": True, "red": True}).status == "justified"


def test_every_letter_and_digit_can_stand_in_a_name(tmp_path):
    letters = "".join(filter(str.isalnum, map(chr, range(sys.maxunicode))))
    names = [letters[start : start + 500] for start in range(0, len(letters), 500)]
    turtle = Turtle("t", "", names)
    turtle.declare(names, {})
    (tmp_path / "o.ttl").write_text(str(turtle), encoding="utf-8")
    assert len(cx.Ontology(tmp_path / "o.ttl").classes) == len(names)


PIECES = [
    *"❶½²Ⅷ〇٣ǅßİµªe\u0301猫😀\u200b\u202e\x7f\x01\ufffe\u2028\n\t \\\"'<>#:.,-_+%@^()[]{}&;|",
    "not ",
    " and ",
    "Thing",
]
PIECES += ["owl:", "a", "A", "x", "1", "::", ": ", " - ", "it ", "has ", "yes"]


@pytest.mark.filterwarnings("ignore::cadnn_xai.InputWarning")
def test_whatever_text_a_table_holds_its_draft_loads_and_its_names_work(drafted, tmp_path):
    rng, loaded = random.Random(0), 0

    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(1, 4)))

    for number in range(TABLES := 300):
        rows = [
            ["class", text(), text()],
            *([[text(), text(), rng.choice(["yes", "no"])] for _ in range(3)] * (1 + number % 2)),
        ]
        (tmp_path / "o.ttl").unlink(missing_ok=True)
        try:
            draft, ontology = drafted(rows)
        except cx.InputError:
            assert not (tmp_path / "o.ttl").exists(), rows
            continue
        loaded += 1
        names = [*draft["classes"], *draft["concepts"]]
        assert [ontology.label(formula.iri) for formula in ontology.distinct(names)] == [
            normalize("NFC", name) for name in names
        ]
        for name, seen in [*draft["definitions"].items(), *((r["class"], r["conditions"]) for r in draft["rules"])]:
            assert ontology.justify(name, seen).status == "justified", rows
    assert loaded > TABLES / 2


@pytest.mark.filterwarnings("ignore::cadnn_xai.InputWarning")
def test_the_ultrasound_workbook_loads_with_its_draft(shared, tmp_path):
    (workbook,) = (shared / "data/ultrasound").glob("*.xlsx")
    shutil.unpack_archive(workbook.with_name("images.zip"), tmp_path / "images")
    options = {"class_column": "Classification"}
    draft = draft_ontology(workbook, output=tmp_path / "o.ttl", **options)
    assert (list(draft["restating"]), draft["judging"]) == (["Diagnosis"], ["Interpretation", "BIRADS", "Verification"])
    assert min(rule["support"] for rule in draft["rules"]) >= 10
    assert not [name for name in draft["concepts"] if name.startswith(("Diagnosis", "Age")) or "&" in name]
    images = next(tmp_path.rglob("case001.png")).parent
    data = cx.load_dataset(workbook, ontology=tmp_path / "o.ttl", images=images, image_shape=(8, 8), **options)
    assert (data.class_labels.sum(axis=0).tolist(), set(data.concepts)) == ([154, 98, 4], set(draft["concepts"]))
