"""Over a table of classes, the matrix products and the set cover give what the general reasoner gives."""

import itertools
import math
import random
import re

import numpy as np
import pytest
from helpers import ontology_of

import cadnn_xai as cx
from cadnn_xai.data.groups import exclusive_groups
from cadnn_xai.data.requirements import doubts
from cadnn_xai.logic.engine import theory
from cadnn_xai.logic.engine.hitting import HittingSets, has_another, members, some_hitting_set
from cadnn_xai.logic.entailment import entailed_labels
from cadnn_xai.logic.justify import table_answering
from cadnn_xai.logic.justify.inquiry import AnswerRules, Case
from cadnn_xai.logic.outcome_diagram import compile_rules
from cadnn_xai.scores import Schema

GROUP, FLAGS, CLASSES = ["A", "B", "C"], ["D", "E", "F", "G"], ["V", "W", "X", "Y", "Z"]
ATTRIBUTES = [*GROUP, *FLAGS]
NAMES = [*ATTRIBUTES, *CLASSES]
TRUTH = dict(zip(NAMES, np.array(list(itertools.product([False, True], repeat=len(NAMES)))).T, strict=True))


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, slow))]


@pytest.mark.parametrize("seed", range(3))
def test_hitting_sets_are_the_cheapest_minimal_ones(seed):
    rng = random.Random(seed)
    for _ in range(150):
        needs = [rng.getrandbits(8) & rng.getrandbits(8) for _ in range(rng.randrange(7))]
        prices, wanted = sorted(rng.choice([1, 9, 300]) * 256 + (1 << item) for item in range(8)), rng.randint(1, 6)
        hitting = {items for items in range(256) if all(items & need for need in needs)}
        minimal = [items for items in hitting if hitting.isdisjoint(items ^ 1 << item for item in members(items))]
        minimal.sort(key=lambda items: sum(prices[item] for item in members(items)))
        skip = rng.sample(minimal, len(minimal) // 3)
        expected = [items for items in minimal if items not in skip][:wanted]
        assert HittingSets(prices, wanted, lambda _: None, skip).meeting(needs) == expected
        assert has_another(needs, minimal[:wanted], lambda _: None) == bool(minimal[wanted:])
        assert not minimal or some_hitting_set(needs, prices) in minimal


def random_table(rng, blanks):
    """Axioms as a draft or a person would state them. It often has twins."""
    rows = []
    for name in CLASSES:
        cells = [rng.choice("abc"), *(rng.choice(["yes", "no"]) for _ in FLAGS)]
        cells = list(rng.choice(rows)[1:]) if rows and rng.random() < 0.3 else cells
        rows.append([name, *("" if rng.random() < blanks else cell for cell in cells[:3]), *cells[3:]])
    axioms = [f"DisjointClasses({' '.join(f':{name}' for name in GROUP)})"]
    for name, *cells in rows:
        parts = [f":{cells[0].upper()}"] * bool(cells[0])
        forms = {"yes": ":{}", "no": "ObjectComplementOf(:{})"}
        parts += [forms[cell].format(flag) for flag, cell in zip(FLAGS, cells[1:], strict=True) if cell]
        if cells[0] and rng.random() < 0.3:  # which a person may add, though it follows
            parts += [f"ObjectComplementOf(:{other})" for other in GROUP if other != cells[0].upper()]
        others = [row[1:] for row in rows if row[0] != name]
        differs = all(any(a and b and a != b for a, b in zip(cells, other, strict=True)) for other in others)
        together = f"ObjectIntersectionOf({' '.join(parts)})"
        if differs and rng.random() < 0.7:
            axioms.append(f"EquivalentClasses(:{name} {together})")
        else:
            axioms += [f"SubClassOf({together} :{name})"] * (differs and rng.random() < 0.5)
            axioms += [f"SubClassOf(:{name} {part})" for part in parts]
    axioms += [f"DisjointClasses({' '.join(f':{name}' for name in CLASSES)})"] * (rng.random() < 0.5)
    return " ".join([*axioms, *(f"Declaration(Class(:{name}))" for name in NAMES)])


def truth_of(text):
    """Of an axiom as a reason cites it, in every world."""
    text = re.sub(r" \(part of .*\)", "", text)
    name, equivalent, conditions = text.partition(" EquivalentTo ")
    if equivalent:
        return truth_of(f"{name} SubClassOf {conditions}") & truth_of(f"{conditions} SubClassOf {name}")
    if text.startswith(("Assumed", "DisjointClasses")) or "DisjointWith" in text:
        count = sum(TRUTH[name].astype(int) for name in re.findall(r"\b[A-Z]\b", text))
        return count == 1 if text.startswith("Assumed") else count <= 1
    sides = []
    for side in text.split(" SubClassOf "):
        parts = [TRUTH[name] != bool(denied) for denied, name in re.findall(r"(not \()?([A-Z])", side)]
        sides.append(np.any(parts, axis=0) if " or " in side else np.all(parts, axis=0))
    return ~sides[0] | sides[1]


def check_cited(reason, observations, conclusion, models):
    """Its axioms follow from the ontology, and with its observations they are a minimal proof."""
    axioms = list(map(truth_of, reason.axioms))
    assert all(axiom[models].all() for axiom in axioms)
    premises = [*axioms, *(TRUTH[name] == observations[name] for name in reason.observations)]
    assert conclusion[np.all(premises, axis=0)].all()
    for left_out in range(len(premises)):
        assert not conclusion[np.all(premises[:left_out] + premises[left_out + 1 :], axis=0)].all()


def minimal_sets(answer, models, conclusion):
    """By brute force, the sets of observations that entail the conclusion and have none to spare."""
    entailing = set()
    for size in range(len(answer.observations) + 1):
        for names in itertools.combinations(sorted(answer.observations), size):
            inside = np.all([models, *(TRUTH[name] == answer.observations[name] for name in names)], axis=0)
            if not any(set(smaller) <= set(names) for smaller in entailing) and conclusion[inside].all():
                entailing.add(names)
    return entailing


def models_of(ontology, one_of):
    assumed = ["Assumed V W X Y Z"] if one_of else []
    return np.all(list(map(truth_of, [*assumed, *ontology.axiom_texts()])), axis=0)


@pytest.mark.parametrize("seed", seeds(12, 120))
def test_it_answers_as_the_reasoner_does(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    text, one_of = random_table(rng, blanks=0.25 * (seed % 3 == 2)), CLASSES if seed % 4 else None
    concepts, cases = rng.sample(ATTRIBUTES, 7 - seed % 2), []
    for _ in range(15):
        unknown = rng.choice([0, 0, 0.4])
        scores = {name: None if rng.random() < unknown else rng.uniform(0.02, 0.98) for name in concepts}
        cases.append(Case(rng.choice(CLASSES), scores, rng.choice(CLASSES)))
    reading, refuted = rng.choice(["joint", "joint", "threshold"]), {rng.choice(concepts): "doubted"}
    rules = AnswerRules(0.5, 30, reading, rng.choice([1, 3]), one_of, None, seed % 5 > 0, refuted)

    def answers(fewest_cells):
        monkeypatch.setattr(theory, "_FEWEST_CELLS", fewest_cells)
        ontology = ontology_of(tmp_path, text)
        ontology.prepare(concepts, CLASSES, one_of)
        return list(ontology.inquiry.answers(cases, rules)), ontology

    (quick, ontology), (exact, _) = answers(0), answers(math.inf)
    models = models_of(ontology, one_of)
    with ontology.theory(ontology.distinct(concepts), [], one_of and ontology.one_of(one_of)) as module:
        assert set(module.table.rows) == {formula.iri for formula in module.targets}
    for ours, theirs in zip(quick, exact, strict=True):
        for field in ("status", "observations", "overruled", "support_exact", "changes", "conflicts", "repair"):
            assert getattr(ours, field) == getattr(theirs, field), field
        assert ours.support == pytest.approx(theirs.support, abs=1e-9)
        assert ours.changes_complete and not ours.cut_short
        if ours.why_not and (against := ours.why_not.justification):
            assert against.observations == theirs.why_not.justification.observations
            check_cited(against, ours.observations, ~TRUTH[ours.why_not.rival], models)
        else:
            assert ours.why_not == theirs.why_not
        if ours.justifications:
            conclusion = TRUTH[ours.target] == (ours.status == "justified")
            every, given = minimal_sets(ours, models, conclusion), [r.observations for r in ours.justifications]
            listed = [a.justification.observations for a in theirs.arguments if a.justification.observations in every]
            # The reasoner may fill up with other proofs of one set, before it goes on to the next set.
            assert given[0] == listed[0] and set(given) <= every and set(listed) <= set(given)
            assert (len(set(given)), ours.complete) == (min(len(every), rules.reasons), len(every) <= rules.reasons)
            for reason in ours.justifications:
                check_cited(reason, ours.observations, conclusion, models)


@pytest.mark.parametrize("seed", seeds(8, 60))
def test_labels_are_completed_as_the_truth_table_says(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(theory, "_FEWEST_CELLS", 0)
    rng, ontology = np.random.default_rng(seed), ontology_of(tmp_path, random_table(random.Random(seed), seed % 2 / 4))
    models, names = models_of(ontology, None), rng.permutation(NAMES)[: rng.integers(5, 13)].tolist()
    worlds = np.column_stack([TRUTH[name] for name in names])
    labels = worlds[rng.choice(np.flatnonzero(models & (truth_of("Assumed V W X Y Z") | (seed % 3 == 0))), 40)]
    labels = np.where(
        rng.random(labels.shape) < rng.random((40, 1)), np.nan, labels ^ (rng.random(labels.shape) < 0.05)
    )
    for row, values, consistent in zip(labels, *entailed_labels(ontology, names, labels, NAMES), strict=True):
        inside = models & ((worlds == row) | np.isnan(row)).all(axis=1)
        possible = [set(TRUTH[name][inside].tolist()) for name in NAMES]
        np.testing.assert_array_equal(values, [min(sides) if len(sides) == 1 else np.nan for sides in possible])
        assert consistent == inside.any()


@pytest.mark.parametrize("seed", seeds(5, 40))
def test_reach_and_groups_are_those_that_the_reasoner_finds(tmp_path, monkeypatch, seed):
    text, concepts = random_table(rng := random.Random(seed), seed % 2 / 4), rng.sample(ATTRIBUTES, rng.randint(5, 7))
    found = []
    for fewest_cells in (0, math.inf):
        monkeypatch.setattr(theory, "_FEWEST_CELLS", fewest_cells)
        (ontology := ontology_of(tmp_path, text)).prepare(concepts, CLASSES)
        groups = exclusive_groups(ontology, concepts, np.full((1, len(concepts)), np.nan))
        found.append((ontology.unreachable(CLASSES, concepts), groups))
    assert found[0] == found[1]


@pytest.mark.parametrize("seed", seeds(6, 40))
def test_the_diagram_and_the_reading_keep_to_a_networks_own_groups(tmp_path, monkeypatch, seed):
    text, concepts = random_table(rng := random.Random(seed), seed % 2 / 4), rng.sample(ATTRIBUTES, 6)
    group = tuple(name for name in concepts if name in ("DE" if seed % 3 else GROUP))
    scores = {"classes": np.eye(5)[[0, 1, 2, 3, 4] * 2], "concepts": np.random.default_rng(seed).random((10, 6)) / 3}
    found, supports = [], []
    for fewest_cells in (0, math.inf):
        monkeypatch.setattr(theory, "_FEWEST_CELLS", fewest_cells)
        ontology, allowed = ontology_of(tmp_path, text), np.array([[False] * 64, [True] * 64])
        for column, low, high in reversed(compile_rules(ontology, Schema(CLASSES, concepts, groups=(group,)))):
            allowed = np.where(np.arange(64) >> column & 1, allowed[high], allowed[low])
        answers = cx.Justifier(
            ontology, classes=CLASSES, concepts=concepts, groups=[group], reading="joint", reasons=1
        ).explain(scores)
        found.append((allowed.tolist(), [(answer.observations, answer.status) for answer in answers]))
        supports.append([answer.support for answer in answers])
    assert found[0] == found[1] and supports[0] == pytest.approx(supports[1], abs=1e-9)


def test_the_greedy_set_prefers_two_cheap_items_to_one_dear_one():
    assert some_hitting_set([0b101, 0b110], [1, 1, 9]) == 0b011


@pytest.mark.parametrize("seed", range(3))
def test_among_readings_that_tie_it_takes_one_as_probable_as_the_reasoners(tmp_path, monkeypatch, seed):
    text, rng = random_table(random.Random(seed), 0), np.random.default_rng(seed)
    cases = [("X", dict(zip(ATTRIBUTES, row, strict=True))) for row in rng.choice([0.2, 0.8], (20, 7)).tolist()]
    flips = []
    for fewest_cells in (0, math.inf):
        monkeypatch.setattr(theory, "_FEWEST_CELLS", fewest_cells)
        rules = AnswerRules(reading="joint", reasons=1, one_of=CLASSES, groups=())
        answers = ontology_of(tmp_path, text).inquiry.answers(itertools.starmap(Case, cases), rules)
        flips.append([len(answer.overruled) for answer in answers])
    assert flips[0] == flips[1] and any(flips[0])


@pytest.fixture
def species(tmp_path):
    """A real draft, large enough to be taken as a table, and scores that show the first class."""
    table = np.random.default_rng(0).random((30, 40)) < 0.3
    rows = [
        ["kind", *(f"a{column}" for column in range(40))],
        *([f"K{k}", *map(str, 1 * r)] for k, r in enumerate(table)),
    ]
    (tmp_path / "kinds.csv").write_text("\n".join(map(",".join, rows)))
    draft = cx.draft_ontology(tmp_path / "kinds.csv", class_column="kind", output=tmp_path / "kinds.ttl")
    scores = dict(zip(draft["concepts"], np.where(table[0], 0.9, 0.1).tolist(), strict=True))
    return cx.Ontology(tmp_path / "kinds.ttl"), draft["classes"], scores


def test_a_few_reasons_cite_parts_and_all_reasons_cite_whole_axioms(species):
    ontology, classes, scores = species
    answer = ontology.justify("K0", scores, one_of=classes, reasons=3)
    (assumed, *parts), cited = answer.justifications[0].axioms, answer.justifications[0].observations
    assert len(parts) == len(cited) and sorted(re.findall(r"K\d+", " ".join(parts))) == sorted(classes[1:])
    assert assumed.startswith("Assumed") and re.search(r"K\d+ or K\d+ or \d+ more SubClassOf", str(answer))
    every = ontology.justify("K1", scores)
    assert every.status == "contradicted" and set(every.justifications[0].axioms) <= set(ontology.axiom_texts())


def test_an_attribute_that_is_left_out_raises_no_doubt_while_the_rest_tell_the_classes_apart(species):
    ontology, classes, scores = species
    one_each, most, labels = np.eye(len(classes)), list(scores)[1:], np.eye(39).repeat(10, axis=0)
    assert not doubts(ontology, classes, most, one_each, labels)
    assert "never justify" in doubts(ontology, classes, most[:3], one_each, labels[:, :3])[0]
    assert "never justify" in doubts(ontology, classes, most, np.ones_like(one_each), labels)[0]


def test_a_search_that_reaches_its_limit_says_so_and_still_gives_a_minimal_reason(species, monkeypatch):
    ontology, classes, scores = species
    monkeypatch.setattr(table_answering, "_MOST_WORK_FOR_A_REASON", 1)
    answer = ontology.justify("K0", scores, one_of=classes, reasons=3)
    assert answer.status == "justified" and answer.cut_short and not answer.complete
    cited = {name: scores[name] for name in answer.justifications[0].observations}
    fewer = [{name: cited[name] for name in cited if name != left_out} for left_out in cited]
    statuses = [ontology.justify("K0", row, one_of=classes, reasons=1).status for row in (cited, *fewer)]
    assert statuses == ["justified", *["unsupported"] * len(cited)]


@pytest.mark.parametrize(
    "extra",
    [
        "SubClassOf(:D :E)",
        "SubClassOf(ObjectIntersectionOf(:D :F) :X)",
        "SubClassOf(:X ObjectUnionOf(:F :G))",
        "DisjointClasses(:X :F)",
        "DisjointClasses(:D :F) DisjointClasses(:F :G)",
        "EquivalentClasses(:Z ObjectIntersectionOf(:D :F))",
        "SubClassOf(:Z :D) SubClassOf(:Z ObjectComplementOf(:D))",
    ],
)
@pytest.mark.filterwarnings("ignore:.*nothing can be in")
def test_axioms_that_say_more_than_a_table_are_left_to_the_reasoner(tmp_path, monkeypatch, extra):
    monkeypatch.setattr(theory, "_FEWEST_CELLS", 0)
    table = """EquivalentClasses(:X ObjectIntersectionOf(:D :E)) Declaration(Class(:Z)) Declaration(Class(:F))
        EquivalentClasses(:Y ObjectIntersectionOf(:D ObjectComplementOf(:E))) Declaration(Class(:G))"""
    for text, is_table in ((table, True), (f"{table} {extra}", False)):
        ontology = ontology_of(tmp_path, text)
        with ontology.theory(ontology.distinct(FLAGS), ontology.distinct(["X", "Y", "Z"])) as module:
            assert (module.table is not None) == is_table
