"""Checklists, held-out precision and thin rules, on tables whose truth is known."""

from itertools import product

import numpy as np
import pytest
import rdflib
from rdflib.namespace import OWL, RDF

import cadnn_xai as cx
from cadnn_xai.data.folds import fold_numbers

SIGNS = ["halo", "shadow", "spots", "scar", "swelling"]
pytestmark = pytest.mark.filterwarnings("ignore:.*cannot be justified")


def table(seen, classes, names=(*SIGNS, "crack", "dent", "stain")):
    return [["class", *names], *([name, *row] for name, row in zip(classes, seen.astype(int).tolist(), strict=True))]


def two_of_five(count=300, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    seen = rng.random((count, 8)) < 0.25
    return table(seen, np.where((seen[:, :5].sum(axis=1) >= 2) ^ (rng.random(count) < noise), "ill", "well"))


def test_a_planted_checklist_is_found_and_means_what_it_says(drafted):
    draft, ontology = drafted(two_of_five())
    checklist = draft["checklists"]["at least 2 of the 5 signs of ill"]
    assert (checklist["least"], checklist["conditions"]) == (2, dict.fromkeys(SIGNS, True))
    for values in product([True, False], repeat=5):
        follows = ontology.complete_labels(dict(zip(SIGNS, values, strict=True)), names=["ill", "well"])
        assert (follows["ill"], follows["well"]) == (sum(values) >= 2, sum(values) < 2)
    assert "well" not in ontology.complete_labels({"halo": True, "shadow": False, "spots": False, "scar": False})


def test_a_checklist_reads_well(drafted):
    _, ontology = drafted(two_of_five())
    seen = dict.fromkeys(SIGNS, False) | {"halo": True}
    (argument,) = ontology.justify("ill", seen | {"scar": True}).arguments
    assert argument.text.startswith("It has a halo and a scar. So it shows at least 2 of the 5 signs of 'ill'. So it")
    assert max(map(len, argument.excerpts)) < 100
    assert "So it shows at most 1 of the 5 signs of 'ill'." in ontology.justify("well", seen).arguments[0].text


@pytest.mark.slow
def test_hermit_reads_a_checklist_as_we_do(drafted, tmp_path):
    drafted(two_of_five())
    hermit, seen = cx.Ontology(tmp_path / "o.ttl", engine="hermit"), dict.fromkeys(SIGNS, False) | {"halo": True}
    statuses = [hermit.justify("ill", given, reasons=1).status for given in (seen, seen | {"scar": True})]
    assert statuses == ["contradicted", "justified"]


def test_short_rules_stay_where_they_fit_better(drafted):
    seen = np.random.default_rng(0).random((400, 8)) < 0.5
    draft, _ = drafted(table(seen, np.where(seen[:, 0] & seen[:, 1] | seen[:, 2] & seen[:, 3], "ill", "well")))
    assert (draft["checklists"], draft["covered"]) == ({}, 400)


def test_one_of_several_classes_can_have_a_checklist(drafted):
    seen = np.random.default_rng(0).random((900, 8)) < 0.4
    classes = np.where(seen[:, :6].sum(axis=1) >= 3, "ill", np.where(seen[:, 7], "stained", "well"))
    draft, _ = drafted(table(seen, classes))
    assert [r["conditions"] for r in draft["rules"] if r["class"] == "ill"] == [
        {"at least 3 of the 6 signs of ill": True}
    ]


def test_held_out_precision_is_that_of_new_rows_and_is_kept_in_the_file(drafted):
    draft, _ = drafted(two_of_five(2_000, noise=0.2))
    for rule in draft["rules"]:
        assert rule["held_out_precision"]["low"] < 0.8 < rule["held_out_precision"]["high"]
    graph, namespace = rdflib.Graph().parse(data=draft["turtle"]), rdflib.Namespace("http://example.org/drafted/t#")
    written = [float(graph.value(note, namespace.heldOutPrecision)) for note in graph.subjects(RDF.type, OWL.Axiom)]
    assert sorted(written) == sorted(round(rule["held_out_precision"]["value"], 3) for rule in draft["rules"])


def test_a_rule_that_fits_a_few_patients_fails_once_they_count_as_one(drafted):
    rng = np.random.default_rng(0)
    headings, *rows = table(rng.random((40, 8)) < 0.5, rng.choice(["ill", "well"], 40))
    repeated = [["patient", *headings], *([f"P{number}", *row] for number, row in enumerate(rows) for _ in range(20))]
    assert max(r["held_out_precision"]["value"] for r in drafted(repeated, ignore=["patient"])[0]["rules"]) > 0.9
    assert drafted(repeated, group="patient")[0]["rules"] == []


def test_no_rule_rests_on_a_handful_of_a_large_class(drafted):
    rows = [f"{'ill' if n < 100 else 'well'},{int(n < 60)},{int(100 <= n < 190)},{int(n >= 196)}" for n in range(200)]
    draft, _ = drafted(["class,halo,smooth,scar", *rows])
    assert min(rule["support"] for rule in draft["rules"]) >= 60


def few_labelled(kinds, each):
    """Each class has a mark of its own, and thousands of rows are blank."""
    labelled = [[name, *("yes" if name == other else "no" for other in kinds)] for name in kinds for _ in range(each)]
    return [
        ["class", *(f"{name} spot" for name in kinds)],
        *labelled,
        *[[name] + [""] * len(kinds) for name in kinds] * 600,
    ]


def test_twenty_labelled_rows_among_thousands_give_rules_that_are_called_thin(drafted):
    with pytest.warns(cx.InputWarning, match=r"fewer than 10 rows.*red \(4 labelled rows\).*Label 20 of each"):
        draft, _ = drafted(few_labelled(["red", "blue", "pink", "grey", "dark"], 4))
    assert (draft["rows"], draft["covered"], draft["restating"]) == (20, 20, {})
    assert [(rule["support"], rule["thin"]) for rule in draft["rules"]] == [(4, True)] * 5


@pytest.mark.filterwarnings("ignore:.*may be a coincidence")
def test_a_class_with_too_few_labelled_rows_is_named_for_labelling(drafted):
    rows = few_labelled(["red", "blue", "pink"], 6)
    del rows[1:6]
    with pytest.warns(cx.InputWarning, match=r"cannot be justified: red \(1 labelled row\)\. Label more"):
        draft, ontology = drafted(rows)
    assert ({rule["class"] for rule in draft["rules"]}, ontology.contents()["unsatisfiable"]) == ({"blue", "pink"}, ())


@pytest.mark.filterwarnings("ignore:.*may be a coincidence")
def test_the_smallest_class_of_a_small_table_gets_its_rule(drafted):
    draft, _ = drafted(["class,red,blue", *["a,1,0"] * 4, *["b,1,1"] * 8, *["c,0,0"] * 8])
    assert (draft["rules"][0]["conditions"], draft["covered"]) == ({"red": True, "blue": False}, 20)


@pytest.mark.filterwarnings("ignore:.*may be a coincidence")
def test_twenty_rows_of_noise_seldom_give_a_rule(drafted):
    rng = np.random.default_rng(0)
    drafts = [drafted(table(rng.random((20, 8)) < 0.5, [*"abcde"] * 4))[0] for _ in range(20)]
    assert sum(len(draft["rules"]) for draft in drafts) <= 10  # for 100 classes


@pytest.mark.parametrize("shape", ["", "oval"])
def test_a_class_with_no_rule_stays_possible(drafted, shape):
    headings, *rows = two_of_five()
    rows = [[*row, ["oval", "round"][number % 2]] for number, row in enumerate(rows)]
    rows += [["normal", *[""] * 7, 0, shape]] * 4
    with pytest.warns(cx.InputWarning, match="is left out, since no image" if shape else "also asks for some shape"):
        draft, ontology = drafted([[*headings, "shape"], *rows])
    assert ontology.contents()["unsatisfiable"] == ()
    assert {rule["class"] for rule in draft["rules"]} == ({"ill"} if shape else {"ill", "well"})
    if not shape:
        assert ontology.complete_labels({"normal": True}, names=["shape: oval"])["shape: oval"] is False


@pytest.mark.parametrize(("heading", "judges"), [("BI-RADS", True), ("Assessment", True), ("BIRADS shape", False)])
def test_a_judgement_of_the_class_is_no_reason_for_it(drafted, recwarn, heading, judges):
    headings, *rows = two_of_five()
    grades = ["4c" if (row[0] == "ill") != (number % 15 == 0) else "2a" for number, row in enumerate(rows)]
    rows = [[*headings, heading], *([*row, grade] for row, grade in zip(rows, grades, strict=True))]
    draft, _ = drafted(rows)
    assert (draft["judging"], f"{heading}: 4c" in draft["concepts"]) == ([heading] * judges, not judges)
    assert f"{heading}: 4c" in drafted(rows, keep=[heading])[0]["concepts"]


BIRDS = ["has_bill_shape::cone", "has_bill_shape::hooked_seabird", "has_wing_color::brown", "has_wing_color::grey"]


def test_columns_of_one_attribute_become_its_values(drafted):
    patterns = [bill + wing for bill in ((1, 0), (0, 1), (0, 0)) for wing in product((0, 1), repeat=2)]
    draft, ontology = drafted(table(np.array(patterns * 3), [f"bird {n}" for n in range(12)] * 3, BIRDS))
    assert draft["groups"] == {"bill shape": ["bill shape: cone", "bill shape: hooked seabird"]}
    assert draft["concepts"][2:] == ["wing color: brown", "wing color: grey"]
    assert ontology.distinct(BIRDS) == ontology.distinct(draft["concepts"])


def test_a_blank_value_of_an_attribute_is_not_read_as_no(drafted):
    draft, _ = drafted([["class", *BIRDS[2:]], ["wren", 1, ""], ["gull", 0, 1]])
    assert draft["definitions"]["wren"] == {"wing color: brown": True}


@pytest.mark.parametrize(("path", "heading"), [("birds/species.csv", "species"), ("animals/animals.csv", "animal")])
def test_a_few_conditions_set_each_published_class_apart(shared, tmp_path, path, heading):
    draft = cx.draft_ontology(shared / "data" / path, class_column=heading, output=tmp_path / "o.ttl")
    ontology = cx.Ontology(tmp_path / "o.ttl")
    assert len(draft["distinctive"]) == 50 and max(map(len, draft["distinctive"].values())) <= 7
    for name, conditions in list(draft["distinctive"].items())[::5]:
        follows = ontology.complete_labels(conditions, names=draft["classes"])
        assert [other for other in draft["classes"] if follows.get(other) is not False] == [name]


def test_folds_keep_groups_whole_and_share_out_each_class():
    rng = np.random.default_rng(0)
    groups = np.unique(rng.integers(120, size=300), return_inverse=True)[1]
    kinds = (groups % 10 == 0).astype(int)
    folds = fold_numbers(kinds, groups, 5, 0)
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))
    assert np.ptp(np.bincount(folds)) <= 3 and np.ptp(np.bincount(folds, kinds)) <= 2
    assert (folds != fold_numbers(kinds, groups, 5, 1)).any()
