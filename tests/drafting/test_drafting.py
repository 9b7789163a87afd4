"""Drafted ontologies, read back by the real reasoner and by rdflib, and counted again from the table."""

import csv
import json
import random
import re
import shutil
import sys
from functools import partial
from itertools import chain, combinations, cycle, product
from unicodedata import normalize

import numpy as np
import pytest
import rdflib
from PIL import Image
from rdflib.namespace import OWL, RDF

import cadnn_xai as cx
from cadnn_xai.drafting.draft import draft_ontology
from cadnn_xai.logic.entailment import entailed_labels
from cadnn_xai.logic.turtle import Turtle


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


DIAGNOSES = {"carcinoma": "malignant", "lymphoma": "malignant", "cyst": "benign", "fibroadenoma": "benign"}


def scans(heading="diagnosis", cell=lambda diagnosis: diagnosis, count=200):
    """The margin tells the class in all but one row in twenty. The other column tells it always."""
    rows = [["image", "class", "margin", heading]]
    for number, diagnosis in zip(range(count), cycle(DIAGNOSES)):
        is_rough = (DIAGNOSES[diagnosis] == "malignant") != (number % 21 == 20)
        rows.append([f"{number}.png", DIAGNOSES[diagnosis], "rough" if is_rough else "smooth", cell(diagnosis)])
    return rows


def cited(draft):
    return {name.partition(":")[0] for rule in draft["rules"] for name in rule["conditions"]}


def test_a_column_that_restates_the_class_gives_subclasses_and_no_rules(drafted):
    rows = scans()
    rows[1][3], rows[2][3], rows[3][3] = "cyst", "not available", "cyst&fibroadenoma"
    with pytest.warns(cx.InputWarning, match="'diagnosis' restates the class.*--keep"):
        draft, ontology = drafted(rows)
    assert (cited(draft), draft["concepts"]) == ({"margin"}, ["margin: rough", "margin: smooth"])
    assert draft["restating"] == {"diagnosis": {f"diagnosis: {name}": kind for name, kind in DIAGNOSES.items()}}
    assert draft["covered"] == 191
    for name, kind in DIAGNOSES.items():
        assert ontology.justify(kind, {f"diagnosis: {name}": True}).status == "justified"


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("code", lambda diagnosis: 3 + (DIAGNOSES[diagnosis] == "benign")),
        ("pathology", DIAGNOSES.get),
        ("is_malignant", lambda diagnosis: int(DIAGNOSES[diagnosis] == "malignant")),
        ("cancer", lambda diagnosis: int(DIAGNOSES[diagnosis] == "malignant")),
        ("subtype", lambda diagnosis: diagnosis * (DIAGNOSES[diagnosis] == "malignant")),
    ],
)
def test_a_class_is_restated_by_a_code_a_copy_a_flag_or_the_kinds_of_one_class(drafted, heading, cell):
    with pytest.warns(cx.InputWarning, match=f"'{heading}' restates the class"):
        assert cited(drafted(scans(heading, cell))[0]) == {"margin"}


@pytest.mark.parametrize(
    ("heading", "cell", "options"),
    [
        ("granule_colour", dict(zip(DIAGNOSES, ["ruby", "teal", "ochre", "azure"], strict=True)).get, {}),
        ("symbol", dict(zip(DIAGNOSES, ["deer", "lorry", "worker", "bar"], strict=True)).get, {}),
        ("look", dict(zip(DIAGNOSES, ["red", "round", "green", "flat"], strict=True)).get, {}),
        ("spotted", lambda diagnosis: int(DIAGNOSES[diagnosis] == "malignant"), {}),
        ("diagnosis", str, {"keep": ["Diagnosis"]}),
    ],
)
def test_an_attribute_that_settles_the_class_is_still_an_attribute(drafted, heading, cell, options):
    draft, _ = drafted(scans(heading, cell), **options)
    assert (heading in cited(draft), draft["covered"], draft["restating"]) == (True, 200, {})


def test_a_column_is_not_taken_to_restate_a_class_that_nearly_every_row_has(drafted):
    rows = [f"{n}.png,{'bad' if n < 4 else 'good'},{int(n < 4)},maker {n % 7}" for n in range(400)]
    assert drafted(["image,class,crack,maker", *rows])[0]["restating"] == {}


def test_a_hierarchy_alone_is_drafted_whole_and_its_kinds_are_the_concepts(drafted):
    kinds = dict.fromkeys(["T-shirt", "pullover", "dress", "coat", "shirt", "vest", "blouse"], "top")
    kinds |= {"trouser": "bottom", "sandal": "shoe", "sneaker": "shoe", "bag": "bag"}
    rows = [f"{n}.png,{kinds[kind]},{kind}" for n, kind in enumerate([*kinds] * 10)]
    draft, ontology = drafted(["image,class,item", *rows])
    assert (draft["covered"], len(draft["concepts"])) == (110, 11)
    assert [rule["conditions"] for rule in draft["rules"] if rule["class"] == "shoe"] == [
        {"item: sandal": True},
        {"item: sneaker": True},
    ]
    assert all(ontology.justify(kinds[kind], {f"item: {kind}": True}).status == "justified" for kind in kinds)


@pytest.mark.parametrize("stray", ["not available", "refused", ">89", "about 40"])
@pytest.mark.parametrize("unit", ["", " years"])
def test_a_stray_word_does_not_make_numbers_a_category(drafted, stray, unit):
    rows = scans("age")
    for number, row in enumerate(rows[1:]):
        row[3] = f"{20 + number % 41}{unit}" if number % 9 else stray
    with pytest.warns(cx.InputWarning, match="'age' holds measurements"):
        assert drafted(rows)[0]["concepts"] == ["margin: rough", "margin: smooth"]


def test_grades_that_are_partly_numbers_are_a_category(drafted):
    rows = [
        [*row[:3], grade]
        for row, grade in zip(scans(), chain(["grade"], cycle(["2", "3", "4a", "4b", "5"])), strict=False)
    ]
    assert len(drafted(rows)[0]["groups"]["grade"]) == 5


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


@pytest.mark.parametrize(
    ("table", "heading", "chosen", "times"),
    [
        ("signs/signs.csv", "sign", "", 20),
        ("signs/signs.csv", "sign", "speed", 20),
        ("blood-cells/pbc_attr_v1_train.csv", "label", "", 1),
        ("blood-cells/pbc_attr_v1_train.csv", "label", "Neutrophil|Eosinophil|Basophil", 1),
        ("birds/species.csv", "species", "laysan|cardinal", 30),
        ("animals/animals.csv", "animal", "Zebra|Dolphin", 30),
    ],
)
@pytest.mark.filterwarnings("ignore:.*(are skipped|cannot be justified)")
def test_no_published_attribute_is_taken_for_the_class(drafted, shared, table, heading, chosen, times):
    """Among speed limits the symbol fixes the class, and among granulocytes the granules do."""
    headings, *rows = csv.reader((shared / "data" / table).read_text().splitlines())
    rows = [row for row in rows if re.match(chosen, row[headings.index(heading)])]
    assert drafted([headings, *rows * times], class_column=heading)[0]["restating"] == {}


@pytest.mark.filterwarnings("ignore:(?s).*(restates the class|violate the ontology)")
@pytest.mark.parametrize("heading", ["diagnosis", "is_malignant"])
def test_a_column_that_restates_the_class_gives_no_concepts_unless_asked(drafted, tmp_path, heading):
    rows = scans() if heading == "diagnosis" else scans(heading, lambda name: int(DIAGNOSES[name] == "malignant"))
    _, ontology = drafted(rows)
    for number, row in enumerate(rows[1:]):
        Image.new("L", (2, 2), number).save(tmp_path / row[0])
    load = partial(cx.load_dataset, tmp_path / "t.csv", ontology=ontology, class_column="class")
    assert load().concepts == ("margin: rough", "margin: smooth")
    asked = "diagnosis: cyst" if heading == "diagnosis" else heading
    assert load(concepts=[asked]).concept_labels.sum() == (50 if heading == "diagnosis" else 100)


@pytest.mark.filterwarnings("ignore::cadnn_xai.InputWarning")
def test_the_ultrasound_workbook_loads_with_its_draft(shared, tmp_path):
    (workbook,) = (shared / "data/ultrasound").glob("*.xlsx")
    shutil.unpack_archive(workbook.with_name("images.zip"), tmp_path / "images")
    options = {"class_column": "Classification"}
    draft = draft_ontology(workbook, output=tmp_path / "o.ttl", **options)
    assert list(draft["restating"]) == ["Diagnosis"]
    assert not [name for name in draft["concepts"] if name.startswith(("Diagnosis", "Age")) or "&" in name]
    images = next(tmp_path.rglob("case001.png")).parent
    data = cx.load_dataset(workbook, ontology=tmp_path / "o.ttl", images=images, image_shape=(8, 8), **options)
    assert (data.class_labels.sum(axis=0).tolist(), set(data.concepts)) == ([154, 98, 4], set(draft["concepts"]))
