"""Drafted ontologies, read back by the real reasoner and by rdflib, and counted again from the table."""

import csv
import json
from itertools import combinations, product

import numpy as np
import pytest
import rdflib
from rdflib.namespace import OWL, RDF

import cadnn_xai as cx
from cadnn_xai.data.drafting.draft import draft_ontology
from cadnn_xai.data.entailment import entailed_labels


@pytest.fixture
def drafted(tmp_path):
    def call(rows, **options):
        with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(row.split(",") if isinstance(row, str) else row for row in rows)
        options = {"class_column": "class", "output": tmp_path / "o.ttl", "force": True, **options}
        return draft_ontology(tmp_path / "t.csv", **options), cx.Ontology(tmp_path / "o.ttl")

    return call


def planted(colour, size, spotted):
    return "ripe" if colour == "red" else "rotten" if size == "big" and spotted == "yes" else "unripe"


@pytest.fixture
def noisy():
    """Labels that follow `planted` but for one in fifty, beside a column that means nothing."""
    rng, rows = np.random.default_rng(0), [["image", "class", "colour", "size", "spotted", "crate"]]
    for number in range(1_500):
        values = [str(rng.choice(own)) for own in (["red", "green", "brown"], ["big", "small"], ["yes", "no"])]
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
        met = [name for name, own in facts if all((c in own) == holds for c, holds in rule["conditions"].items())]
        counted.append((rule["class"], met.count(rule["class"]), len(met) - met.count(rule["class"])))
    graph, own = rdflib.Graph().parse(data=draft["turtle"]), rdflib.Namespace("http://example.org/drafted/t#")
    notes = [dict(graph.predicate_objects(note)) for note in graph.subjects(RDF.type, OWL.Axiom)]
    assert all(note[own.learntFromData].value is True for note in notes)
    written = [(n[OWL.annotatedTarget].fragment, n[own.support].value, n[own.exceptions].value) for n in notes]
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
        assert [own for own in names if follows[own]] == [name]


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
    givens += [own for whole in draft["definitions"].values() for n in (3, 2) for own in combinations(whole, n)]
    labels = np.array([[1 if name in given else np.nan for name in names] for given in givens], np.float32)
    expected = entailed_labels(theirs, bare, labels, bare)[0]
    np.testing.assert_array_equal(entailed_labels(ours, names, labels, names)[0], expected)
    assert not np.isnan(expected[:43]).any()
