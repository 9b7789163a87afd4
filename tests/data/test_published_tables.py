"""Categorical columns, class tables, the user's own splits, groups, and rows that break the ontology."""

import json

import numpy as np
import pytest
from helpers import ROOT
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.sources import Source
from cadnn_xai.drafting.draft import draft_ontology
from cadnn_xai.study.grid import read_grid

CLASSES = "fruit,skin,stem,hairy\nplum,red,none,no\nkiwi,brown,none,yes\ngreen apple,green,green,no\n"
ROWS = [line.split(",") for line in CLASSES.splitlines()[1:]]
CONCEPTS = ("skin: brown", "skin: green", "skin: red", "stem: green", "stem: none", "hairy")


@pytest.fixture(scope="module")
def orchard(tmp_path_factory):
    """Ten pictures of each fruit, whose shade is its row in the class table."""
    folder = tmp_path_factory.mktemp("orchard")
    (folder / "fruit.csv").write_text(CLASSES)
    draft_ontology(folder / "fruit.csv", class_column="fruit", output=folder / "fruit.ttl")
    for number in range(30):
        (class_folder := folder / "pictures" / ROWS[number % 3][0].replace(" ", "_").title()).mkdir(
            parents=True, exist_ok=True
        )
        Image.new("L", (4, 4), number % 3).save(class_folder / f"{number}.png")
        Image.new("L", (4, 4), number % 3).save(folder / f"{number}.png")
    return folder


@pytest.fixture(scope="module")
def ontology(orchard):
    return cx.Ontology(orchard / "fruit.ttl")


@pytest.fixture
def table(orchard, tmp_path):
    def write(name, numbers, changed=()):
        rows = {n: f"{n}.png,{','.join(ROWS[n % 3])},tree {n // 3}" for n in numbers} | dict(changed)
        (tmp_path / name).write_text("\n".join(["image,fruit,skin,stem,hairy,tree", *rows.values()]))
        return tmp_path / name

    return write


@pytest.fixture
def options(orchard, ontology):
    return {"ontology": ontology, "images": orchard, "class_column": "fruit", "group": "tree"}


def test_values_keep_their_heading_and_none_is_a_value(table, options):
    data = cx.load_dataset(table("t.csv", range(4), {3: "3.png,,RED,n/a,,tree 1"}), **options)
    assert (data.classes, data.concepts) == (("green apple", "kiwi", "plum"), CONCEPTS)
    expected = [[0, 0, 1, 0, 1, 0], [1, 0, 0, 0, 1, 1], [0, 1, 0, 1, 0, 0], [0, 0, 1, np.nan, np.nan, np.nan]]
    np.testing.assert_array_equal(data.concept_labels, expected)


def test_a_misspelt_value_is_refused(table, options):
    with pytest.raises(cx.InputError, match=r"line 5, column 'skin'.*Did you mean 'skin: red'"):
        cx.load_dataset(table("t.csv", range(4), {3: "3.png,plum,rde,none,no,tree 1"}), **options)


def test_two_columns_do_not_share_a_bare_value(orchard, tmp_path):
    names = " ".join(f"Declaration(Class(:{name}))" for name in ("Red", "Green", "Ripe"))
    (tmp_path / "o.ofn").write_text(f"Prefix(:=<http://example.org/#>) Ontology({names})")
    (tmp_path / "t.csv").write_text("image,skin,stem\n0.png,red,green\n1.png,green,green")
    with pytest.raises(cx.InputError, match=r"'skin: Green' and 'stem: Green'"):
        cx.load_dataset(tmp_path / "t.csv", ontology=tmp_path / "o.ofn", images=orchard, classes=["Ripe"])


def agrees_with_the_class_table(data):
    rows = [ROWS[shade] for shade in data.images[:, 0, 0, 0]]
    assert len(data) == 30 and sorted(data.concepts) == sorted(CONCEPTS)
    assert [data.classes[index] for index in data.class_labels.argmax(axis=1)] == [row[0] for row in rows]
    return data.labels(["skin: red", "hairy"]).tolist() == [[row[1] == "red", row[3] == "yes"] for row in rows]


def test_a_folder_for_each_class_is_enough(orchard, ontology):
    for options in ({}, {"class_column": "fruit"}, {"classes": ["plum", "kiwi", "green apple"]}):
        assert agrees_with_the_class_table(cx.load_dataset(orchard / "pictures", ontology=ontology, **options))


def test_a_class_table_labels_folders_and_orders_the_classes(orchard, ontology, tmp_path):
    for number in range(30):
        (tmp_path / f"{number % 3:05}").mkdir(exist_ok=True)
        (tmp_path / f"{number % 3:05}/{number}.png").symlink_to(orchard / f"{number}.png")
    for folder in (orchard / "pictures", tmp_path):
        data = cx.load_dataset(orchard / "fruit.csv", ontology=ontology, class_column="fruit", images=folder)
        assert data.classes == ("plum", "kiwi", "green apple") and agrees_with_the_class_table(data)
    for name, cause in (("00003", "numbered, but not from 0"), ("pear", "no row in")):
        next(tmp_path.glob("0000[03]")).rename(tmp_path / name)
        with pytest.raises(cx.InputError, match=cause):
            cx.load_dataset(orchard / "fruit.csv", ontology=ontology, class_column="fruit", images=tmp_path)


@pytest.mark.parametrize(
    ("axioms", "outcome"),
    [
        ("SubClassOf(:Red :Plum) Declaration(Class(:Kiwi)) Declaration(Class(:Soft))", ("Plum", "Kiwi")),
        ("SubClassOf(:Plum :Red) SubClassOf(:Plum :Soft) SubClassOf(:Kiwi :Soft) SubClassOf(:Kiwi :Small)", None),
    ],
)
def test_attributes_are_not_taken_for_classes(orchard, tmp_path, axioms, outcome):
    (tmp_path / "o.ofn").write_text(f"Prefix(:=<http://example.org/#>) Ontology(Declaration(Class(:Small)) {axioms})")
    (tmp_path / "t.csv").write_text("image,Plum,Kiwi,Red,Soft,Small\n0.png,1,0,1,1,1\n1.png,0,1,0,1,1")
    options = {"ontology": tmp_path / "o.ofn", "images": orchard}
    if outcome:
        assert cx.load_dataset(tmp_path / "t.csv", **options).classes == outcome
    else:
        with pytest.raises(cx.InputError, match=r"could be Plum, Kiwi, or else .*--classes"):
            cx.load_dataset(tmp_path / "t.csv", **options)


def test_a_few_broken_rows_keep_their_labels_and_are_listed(table, options, orchard, cli):
    path = table("t.csv", range(30), {n: f"{n}.png,kiwi,red,none,no,tree 0" for n in (3, 9)})
    with pytest.warns(cx.InputWarning, match=r"(?s)2 of 30 rows .*lines 5, 11"):
        data = cx.load_dataset(path, **options)
    assert data.labels(["kiwi", "plum", "skin: red", "hairy"])[3].tolist() == [1, 0, 1, 0]
    flags = ("--ontology", orchard / "fruit.ttl", "--images", orchard, "--ignore", "tree", "--json")
    summary = json.loads(cli("inspect", path, *flags)[1])
    assert (summary["violating"], summary["violations"][0]["lines"]) == (2, [5, 11])


def test_many_broken_rows_stop_it(table, options):
    path = table("t.csv", range(30), {n: f"{n}.png,kiwi,red,none,no,tree 0" for n in range(6)})
    with pytest.raises(cx.InputError, match=r"6 of 30 rows .*probably wrong"):
        cx.load_dataset(path, **options)


def test_own_splits_get_the_training_tables_columns(table, options):
    paths = {"validation": table("v.csv", [24]), "test": table("e.csv", [28, 29])}
    train, validation, test = Source(str(table("t.csv", range(24))), **paths, **options).parts_with_test()
    assert (len(train), len(validation), len(test)) == (24, 1, 2)
    assert (validation.classes, validation.concepts) == (train.classes, train.concepts)
    assert (validation.class_labels == train.class_labels[0]).all()
    assert (validation.concept_labels == train.concept_labels[0]).all()


@pytest.mark.parametrize(("numbers", "cause"), [([3], "share 1 images"), ([23], "share 1 groups.*tree 7")])
def test_splits_that_leak_are_refused(table, options, numbers, cause):
    with pytest.raises(cx.InputError, match=cause):
        Source(str(table("t.csv", range(23))), test=table("e.csv", numbers), **options).parts()


def test_a_sweep_file_takes_the_same_options(table, orchard, tmp_path):
    table("t.csv", range(24)), table("v.csv", [24])
    (tmp_path / "names.txt").write_text("plum\nkiwi\ngreen apple")
    keys = {"data": "t.csv", "validation": "v.csv", "class_column": "fruit", "group": "tree", "classes": "@names.txt"}
    keys |= {"ontology": str(orchard / "fruit.ttl"), "images": str(orchard)}
    (tmp_path / "grid.json").write_text(json.dumps(keys))
    train, validation, test = read_grid(tmp_path / "grid.json").source.parts_with_test()
    assert validation.classes == ("plum", "kiwi", "green apple") and not set(train.group) & set(test.group)


@pytest.mark.parametrize("per_class", [True, False])
def test_groups_never_straddle_a_split_and_classes_keep_their_share(ontology, per_class):
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(90), rng.integers(1, 12, 90))
    classes = np.minimum(group // 8, 2) if per_class else rng.choice(3, len(group), p=[0.1, 0.1, 0.8])
    data = cx.ConceptDataset(
        np.zeros((len(group), 1, 1)),
        ontology=ontology,
        classes=[row[0] for row in ROWS],
        class_labels=classes,
        concepts=["hairy"],
        concept_labels=classes == 1,
        group=group,
    )
    seen = set()
    for seed in range(10):
        rest, held = data.with_label_budget(50).split(0.25, seed=seed)
        assert len(rest) + len(held) == len(data) and not set(rest.group) & set(held.group)
        # Within half a group, and a little more where each group mixes the classes.
        sizes = data.class_labels.sum(axis=0)
        assert (np.abs(held.class_labels.sum(axis=0) - 0.25 * sizes) <= 11 / 2 + (not per_class) * 0.02 * sizes).all()
        seen.add(tuple(held.group))
    assert len(seen) == 10
    assert [len(set(part.group)) for part in data.subset(group < 2).split(0.01)] == [1, 1]
    with pytest.raises(cx.InputError, match="two groups"):
        data.subset(group == group[-1]).split(0.5)


def test_a_row_with_no_group_is_refused(table, options):
    with pytest.raises(cx.InputError, match="line 3: the column 'tree' gives no group"):
        cx.load_dataset(table("t.csv", range(3), {1: "1.png,kiwi,brown,none,yes,"}), **options)


BLOOD = ROOT / "cadnn_xai/data/builtin/bundled/blood-cells.ttl"


@pytest.mark.parametrize(
    ("cell", "seen"),
    [
        ("Eosinophil", ["granule_type: round", "granule_colour: red"]),
        ("Lymphocyte", ["granule_type: nil", "nuclear_cytoplasmic_ratio: high", "chromatin_density: densely"]),
        ("Monocyte", ["granule_type: nil", "nuclear_cytoplasmic_ratio: low", "cytoplasm_vacuole"]),
    ],
)
def test_the_blood_cell_ontology_names_a_typical_cell_only_from_all_its_signs(cell, seen):
    ontology = cx.Ontology(BLOOD)
    assert ontology.justify(cell, dict.fromkeys(seen, True)).status == "justified"
    assert ontology.justify(cell, dict.fromkeys(seen[1:], True)).status == "unsupported"
    assert ontology.justify("Basophil", dict.fromkeys(seen, True)).status == "contradicted"
