"""Columns that are no reason for the class: those that restate it, and those of numbers."""

import csv
import re
from functools import partial
from itertools import chain, cycle

import pytest
from PIL import Image

import cadnn_xai as cx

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
