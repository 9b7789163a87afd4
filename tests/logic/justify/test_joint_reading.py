"""The reading, support and shortest reasons, against truth tables that share no code with the reasoner."""

import itertools
import math
import random
import threading
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import FASHION, TRAINS, ladder, ontology_of

import cadnn_xai as cx
from cadnn_xai.data.builtin import fashion
from cadnn_xai.logic.deadline import OutOfTime
from cadnn_xai.logic.engine import diagram
from cadnn_xai.logic.justify import shortest, worlds

CONCEPTS, CLASSES = ["A", "B", "C", "D", "E"], ["X", "Y", "Z"]
NAMES = [*CONCEPTS, *CLASSES, "H"]
TABLE = dict(zip(NAMES, np.array(list(itertools.product([False, True], repeat=len(NAMES)))).T, strict=True))
ONE_CLASS = sum(TABLE[name].astype(int) for name in CLASSES) == 1


def expression(rng, names):
    """Its text, and its truth in every world."""
    parts = [
        (f":{name}", TABLE[name]) if rng.random() < 0.75 else (f"ObjectComplementOf(:{name})", ~TABLE[name])
        for name in rng.sample(names, rng.choice([1, 1, 2]))
    ]
    kind, join = rng.choice([("Intersection", np.all), ("Union", np.any)])
    texts, truths = zip(*parts, strict=True)
    return parts[0] if len(parts) == 1 else (f"Object{kind}Of({' '.join(texts)})", join(truths, axis=0))


class Problem:
    def __init__(self, seed, folder, linked):
        rng, axioms = random.Random(seed), {}
        while len(axioms) < 6:
            name = rng.choice(NAMES[3:])
            (text, truth), column = expression(rng, [other for other in NAMES if other != name]), TABLE[name]
            new = rng.choice(
                [(f"SubClassOf({text} :{name})", ~truth | column), (f"SubClassOf(:{name} {text})", ~column | truth)]
            )
            repeated = any((new[1] == other).all() for other in axioms.values())
            if not repeated and np.all([ONE_CLASS, new[1], *axioms.values()], axis=0).any():
                axioms[new[0]] = new[1]
        self.one_of = CLASSES if seed % 2 else None
        self.axioms = [*axioms.values(), *([ONE_CLASS] if self.one_of else [])]
        self.models = np.all(self.axioms, axis=0)
        text = " ".join([*axioms, *(f"Declaration(Class(:{name}))" for name in NAMES)])
        # Restrictions on properties of their own are as free as classes, but only the reasoner can know that.
        aliases = {name: f"r{name} some Thing" for name in "AB"} if linked else {}
        for name in aliases:
            some = f"ObjectSomeValuesFrom(:r{name} owl:Thing)"
            text = text.replace(f"Declaration(Class(:{name}))", f"Declaration(ObjectProperty(:r{name}))")
            text = text.replace(f":{name} ", f"{some} ").replace(f":{name})", f"{some})")
        self.ontology = ontology_of(folder, text, aliases=aliases)

    def weighed(self, scores, target):
        """Each allowed assignment of the known concepts, with its weight and whether it entails the target."""
        known = [name for name in scores if scores[name] is not None]
        for values in itertools.product([False, True], repeat=len(known)):
            row = dict(zip(known, values, strict=True))
            if (inside := np.all([self.models, *(TABLE[name] == row[name] for name in row)], axis=0)).any():
                weight = math.prod(scores[name] if row[name] else 1 - scores[name] for name in row)
                yield weight, row, TABLE[target][inside].all()

    def justifications(self, observations, goal):
        """The observations of every minimal set of axioms and observations that entails the goal."""
        items = [*((None, truth) for truth in self.axioms), *((n, TABLE[n] == v) for n, v in observations.items())]
        left = {0: ~goal}
        for mask in range(1, 1 << len(items)):
            left[mask] = left[mask & (mask - 1)] & items[(mask & -mask).bit_length() - 1][1]
        proves = {mask for mask, worlds_left in left.items() if not worlds_left.any()}
        bits = {mask: [index for index in range(len(items)) if mask >> index & 1] for mask in proves}
        minimal = [mask for mask in proves if not any(mask ^ (1 << index) in proves for index in bits[mask])]
        return [tuple(sorted(filter(None, (items[index][0] for index in bits[mask])))) for mask in minimal]


def random_scores(rng):
    return {name: None if rng.random() < 0.1 else round(rng.uniform(0.02, 0.98), 4) for name in CONCEPTS}


@pytest.mark.filterwarnings("ignore:.*nothing can be in")
@pytest.mark.parametrize("seed", [*range(12), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(12, 120))])
def test_it_equals_brute_force(tmp_path, monkeypatch, seed):
    compiled = seed % 6 < 4
    if not compiled:
        monkeypatch.setattr(worlds.Worlds, "_compiled", Mock(side_effect=diagram.TooLarge))
    problem, rng = Problem(seed, tmp_path, linked=seed % 6 in (2, 3)), random.Random(seed)
    for _ in range(8):
        scores, (target, rival), wanted = random_scores(rng), rng.sample(CLASSES, 2), rng.choice([1, 2, 4])
        options = {"reading": "joint", "one_of": problem.one_of, "reasons": wanted, "why_not": rival}
        answer, allowed = problem.ontology.justify(target, scores, **options), list(problem.weighed(scores, target))
        _, reading, follows = max(allowed, key=lambda world: world[0])
        assert (answer.observations, answer.status == "justified") == (reading, follows)
        assert set(answer.overruled) == {name for name in reading if reading[name] != (scores[name] >= 0.5)}
        support = sum(weight for weight, _, holds in allowed if holds) / sum(world[0] for world in allowed)
        assert answer.support_exact == compiled
        assert answer.support == pytest.approx(support, abs=1e-9) if compiled else answer.support <= support + 1e-9
        assert compiled or (answer.support > 0) == follows

        def rank(names, overruled=answer.overruled):
            return not set(names).isdisjoint(overruled), len(names)

        every = problem.justifications(reading, TABLE[target]) or problem.justifications(reading, ~TABLE[target])
        given = [reason.observations for reason in answer.justifications]
        assert list(map(rank, given)) == sorted(map(rank, every))[:wanted]
        assert all(given.count(names) <= every.count(names) for names in given)
        assert answer.complete == (len(every) <= wanted) and not answer.cut_short
        against, contrast = problem.justifications(reading, ~TABLE[rival]), answer.why_not.justification
        assert (contrast and rank(contrast.observations)) == min(map(rank, against), default=None)
        assert not contrast or contrast.observations in against


@pytest.mark.filterwarnings("ignore:.*nothing can be in")
@pytest.mark.parametrize("seed", range(1, 12, 2))
@pytest.mark.parametrize("searching", [True, False])
def test_a_networks_first_reason_is_the_best_of_all_however_many_are_asked_for(tmp_path, monkeypatch, seed, searching):
    if not searching:
        monkeypatch.setattr(shortest, "_MOST_WORK", 0)
    problem, rng = Problem(seed, tmp_path, linked=False), random.Random(seed)
    justifier = cx.Justifier(problem.ontology, classes=CLASSES, concepts=CONCEPTS, reading="joint")
    for _ in range(8):
        scores = {name: rng.choice([0, 0.004, 0.1, 0.4, 0.7, 0.97, 1]) for name in CONCEPTS}
        row, target = {"classes": [[1, 0, 0]], "concepts": [list(scores.values())]}, rng.choice(CLASSES)
        answers = [justifier.explain(row, target=target, reasons=reasons)[0] for reasons in (1, 3, "all")]
        read, overruled = answers[0].observations, answers[0].overruled

        def rank(names, read=read, overruled=overruled, scores=scores):
            beliefs = (scores[name] if read[name] else 1 - scores[name] for name in names)
            return not set(names).isdisjoint(overruled), round(sum(0.02 - math.log(p or 1e-12) for p in beliefs), 7)

        if every := problem.justifications(read, TABLE[target]) or problem.justifications(read, ~TABLE[target]):
            assert all(answer.justifications[0].observations in every for answer in answers)
            if searching or not answers[0].cut_short:
                (first,) = {answer.justifications[0].observations for answer in answers}
                assert rank(first) == min(map(rank, every))


ANIMALS = """SubClassOf(:Cat :Furry) SubClassOf(:Cat ObjectComplementOf(:Swims)) SubClassOf(:Seal :Furry)
    SubClassOf(:Seal :Swims) SubClassOf(:Cod :Swims) SubClassOf(:Cod ObjectComplementOf(:Furry))"""
KINDS = ["Cat", "Seal", "Cod"]


def test_the_assumption_is_named_only_by_reasons_that_rely_on_it(tmp_path):
    ontology, scores = ontology_of(tmp_path, ANIMALS), {"Furry": 0.9, "Swims": 0.2}
    assert ontology.justify("Cat", scores, reading="joint").status == "unsupported"
    answer = ontology.justify("Cat", scores, one_of=KINDS, reasons=1, why_not="Seal")
    assert answer.justifications[0].axioms[0] == "Assumed: exactly one of Cat, Seal, Cod"
    assert "assumed" in answer.arguments[0].text and "assumed" not in answer.why_not.text
    assert answer.why_not.justification.axioms == ("Seal SubClassOf Swims",)
    assert (answer.support, answer.overruled, answer.unfamiliar) == (None, (), None)


def test_the_reading_ignores_the_prediction_so_shuffled_concepts_justify_by_chance(tmp_path):
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=600)
    concepts = np.abs(np.array([[1, 0], [1, 1], [0, 1]])[kinds] - rng.uniform(0, 0.55, (600, 2)))
    options = {"classes": KINDS, "concepts": ["Furry", "Swims"], "reading": "joint", "reasons": 1}
    justifier, order = cx.Justifier(ontology_of(tmp_path, ANIMALS), **options), rng.permutation(600)
    in_order, shuffled = (
        justifier.explain({"classes": np.eye(3)[kinds], "concepts": rows}) for rows in (concepts, concepts[order])
    )
    assert [answer.observations for answer in shuffled] == [in_order[row].observations for row in order]
    shares = [np.mean([answer.status == "justified" for answer in answers]) for answers in (in_order, shuffled)]
    assert shares[0] > 0.85 and shares[1] == pytest.approx(1 / 3, abs=0.06)


def test_a_group_is_one_choice_that_can_be_none(tmp_path):
    ontology = ontology_of(tmp_path, "EquivalentClasses(:Top ObjectUnionOf(:Shirt :Coat)) Declaration(Class(:Boot))")
    names = ["Shirt", "Coat", "Boot"]
    justifier = cx.Justifier(ontology, classes=["Top"], concepts=names, class_scores="sigmoid", groups=[names])
    scores = {"classes": [[0.9], [0.9]], "concepts": [[0.45, 0.4, 0.15], [0.2, 0.2, 0.1]]}
    assert [answer.status for answer in justifier.explain(scores)] == ["contradicted"] * 2
    shirt, nothing = justifier.explain(scores, reading="joint")
    assert (shirt.status, shirt.overruled, shirt.support) == ("justified", ("Shirt",), pytest.approx(0.85))
    assert (nothing.status, nothing.overruled, nothing.support) == ("contradicted", (), pytest.approx(0.4))
    assert justifier.read(scores, reading="joint").tolist() == [[True, False, False], [False] * 3]


def test_a_reason_that_was_seen_comes_before_a_shorter_one_that_was_inferred(trains_ontology):
    scores = {"WarTrain": 0.4, "has some PassengerCar": 0.9, "has some ReinforcedCar": 0.8}
    answer = trains_ontology.justify("TypeA", scores, reading="joint", reasons=2)
    assert [len(reason.observations) for reason in answer.justifications] == [2, 1]
    assert "WarTrain (40%) is taken as present" in str(answer) and "inferred, not seen" in answer.arguments[1].text


def test_logits_explain_the_class_with_the_highest(tmp_path):
    ontology, scores = ontology_of(tmp_path, ANIMALS), {"classes": [[-3, -1, -2]], "concepts": [[1, 1]]}
    names = {"classes": KINDS, "concepts": ["Furry", "Swims"]}
    (declared,) = cx.Justifier(ontology, class_scores="softmax-logits", **names).explain(scores)
    assert (declared.target, declared.classes["Seal"]) == ("Seal", pytest.approx(1 / (1 + np.e**-1 + np.e**-2)))


def test_a_repaired_answer_that_was_cut_short_says_so(tmp_path):
    scores = {"A0": True, "P": 0.9, "Q": 0.6}
    answer = ontology_of(tmp_path, f"{ladder(30)} DisjointClasses(:P :Q)").justify("Goal", scores, time_limit=2)
    assert answer.status == "inconsistent" and not answer.complete and "reached its limit" in str(answer)


def test_waiting_for_another_thread_counts_toward_the_time_limit():
    ontology, answers = cx.Ontology(TRAINS), []
    ontology.justify("TypeA", {"WarTrain": True})
    with ontology.theory([]):
        asking = threading.Thread(
            target=lambda: answers.append(ontology.justify("TypeA", {"WarTrain": True}, time_limit=0.05))
        )
        asking.start()
        asking.join(60)
        assert [answer.status for answer in answers] == ["undecided"]


@pytest.mark.parametrize("options", [{"reasons": 0}, {"reasons": "few"}, {"reading": "jointly"}, {"one_of": ["TypeA"]}])
def test_bad_options_are_refused(trains_ontology, options):
    with pytest.raises(cx.InputError):
        trains_ontology.justify("TypeA", {"WarTrain": True}, **options)


def test_a_network_that_sees_nothing_is_read_without_a_diagram(tmp_path, monkeypatch):
    """Refused readings alone would take 3 ** 60 clauses to say that one of the classes holds."""
    monkeypatch.setattr(worlds.Worlds, "_compiled", Mock(side_effect=diagram.TooLarge))
    axioms = (f"EquivalentClasses(:K{k} ObjectIntersectionOf(:A{k} :B{k} :C{k}))" for k in range(60))
    ontology, rng = ontology_of(tmp_path, " ".join(axioms)), random.Random(0)
    scores = {f"{part}{k}": rng.uniform(0.01, 0.02) for k in range(60) for part in "ABC"}
    best = max(range(60), key=lambda k: math.prod(1 / (1 / scores[f"{part}{k}"] - 1) for part in "ABC"))
    answer = ontology.justify(f"K{best}", scores, reading="joint", one_of=[f"K{k}" for k in range(60)], reasons=1)
    assert answer.status == "justified" and set(answer.overruled) == {f"{part}{best}" for part in "ABC"}


def test_a_second_reason_that_rules_out_every_other_class_does_not_use_up_the_limit(tmp_path):
    axioms = (f"EquivalentClasses(:K{k} ObjectIntersectionOf(:A{k} :B{k} :C{k}))" for k in range(60))
    scores = {f"{part}{k}": 0.1 if k else 0.9 for k in range(60) for part in "ABC"}
    options = {"one_of": [f"K{k}" for k in range(60)], "reasons": 3, "why_not": "K1"}
    answer = ontology_of(tmp_path, " ".join(axioms)).justify("K0", scores, **options)
    assert answer.justifications[0].observations == ("A0", "B0", "C0")
    assert answer.why_not.justification.observations == ("A1",)
    assert answer.cut_short


def by_three_parts(folder, monkeypatch, belief):
    """The first of 60 classes, where its own parts have this score and all others none. Its rivals share parts."""
    monkeypatch.setattr(diagram, "_MOST_STEPS", 0)  # it is too large anyway, and finding that out takes seconds
    parts = [(f"A{k // 2}", f"B{(k + 1) // 2 % 30}", f"C{k % 30}") for k in range(60)]
    axioms = (f"EquivalentClasses(:K{k} ObjectIntersectionOf(:{' :'.join(own)}))" for k, own in enumerate(parts))
    names, classes = sorted({name for own in parts for name in own}), [f"K{k}" for k in range(60)]
    options = {"classes": classes, "concepts": names, "reading": "joint", "reasons": 1}
    scores = {"classes": np.eye(60)[:1], "concepts": [[belief * (name in parts[0]) for name in names]]}
    return cx.Justifier(ontology_of(folder, " ".join(axioms)), **options).explain(scores, time_limit=math.inf)[0]


def test_a_reason_that_is_dearer_than_many_sure_absences_is_still_shown_to_be_the_best(tmp_path, monkeypatch):
    answer = by_three_parts(tmp_path, monkeypatch, 0.92)
    assert answer.justifications[0].observations == ("A0", "B0", "C0") and not answer.cut_short


def test_a_reason_that_must_rule_out_every_other_class_is_minimal_but_may_not_be_the_best(tmp_path, monkeypatch):
    answer = by_three_parts(tmp_path, monkeypatch, 0.3)
    cited = answer.justifications[0].observations
    ruled_out = [
        {k for k in range(60) if name in (f"A{k // 2}", f"B{(k + 1) // 2 % 30}", f"C{k % 30}")} for name in cited
    ]
    assert set().union(*ruled_out) == set(range(1, 60)) and answer.cut_short
    assert all(len(set().union(*others)) < 59 for others in itertools.combinations(ruled_out, len(cited) - 1))


def test_support_that_runs_out_of_time_is_not_tried_again_for_each_class(tmp_path, monkeypatch):
    monkeypatch.setattr(worlds.Worlds, "_compiled", compiled := Mock(side_effect=OutOfTime))
    justifier = cx.Justifier(
        ontology_of(tmp_path, ANIMALS), classes=KINDS, concepts=["Furry", "Swims"], reading="joint"
    )
    answers = justifier.explain({"classes": np.eye(3), "concepts": [[0.9, 0.1], [0.9, 0.9], [0.1, 0.9]]})
    assert [(answer.status, answer.support_exact) for answer in answers] == [("justified", False)] * 3
    assert compiled.call_count == 2  # for the reading, and for the first support


def test_the_search_reads_groups_as_the_diagram_does(tmp_path, monkeypatch):
    axioms = "SubClassOf(:A :X) SubClassOf(:B :Y) SubClassOf(:C :Y) SubClassOf(:E :X) SubClassOf(:Y :D)"
    rng = np.random.default_rng(0)
    concepts = np.hstack([*(rng.dirichlet([1, 1, 1], 60)[:, :2] for _ in range(2)), rng.random((60, 1))])

    def read():
        names = {"classes": ["X", "Y"], "concepts": CONCEPTS, "groups": [["A", "B"], ["C", "D"]]}
        justifier = cx.Justifier(ontology_of(tmp_path, axioms), class_scores="softmax", reading="joint", **names)
        return justifier.read({"classes": np.full((60, 2), 0.5), "concepts": concepts})

    compiled = read()
    monkeypatch.setattr(worlds.Worlds, "_compiled", Mock(side_effect=diagram.TooLarge))
    np.testing.assert_array_equal(read(), compiled)
    assert (compiled != (concepts >= 0.5)).any()


GARMENTS = dict.fromkeys(fashion.CONCEPTS, 0.0) | {"Shirt": 0.45, "TShirt": 0.4, "Coat": 0.15}


def test_scores_shared_among_disjoint_tops_justify_a_top(cli):
    answer = cx.Ontology(FASHION).justify("Top", GARMENTS, reading="joint")
    assert (answer.status, answer.overruled, answer.support) == ("justified", ("Shirt",), pytest.approx(1))
    assert answer.arguments[0].text.startswith("It is a shirt (45%). ")
    for given in (GARMENTS, {name: score for name, score in GARMENTS.items() if score}):
        scores = [f"{name}={score}" for name, score in given.items()]
        printed = cli("justify", FASHION, "--target", "Top", "--reading", "joint", "--observe", *scores)[1]
        assert printed.startswith("Top: justified, with support >99%")


WARDROBE = "EquivalentClasses(:Top ObjectUnionOf(:Shirt :Coat)) SubClassOf(:Boot :Shoe) "


@pytest.mark.parametrize(
    "disjointness",
    [
        "DisjointClasses(:Shirt :Coat :Boot)",
        "DisjointClasses(:Shirt :Coat) DisjointClasses(:Shirt :Boot) DisjointClasses(:Coat :Boot)",
        "DisjointClasses(:Shirt :Coat) DisjointClasses(:Top :Shoe)",
    ],
)
def test_the_probabilities_of_disjoint_concepts_add_up_unless_they_cannot(tmp_path, disjointness):
    ontology = ontology_of(tmp_path, WARDROBE + disjointness)
    rows = [(0.45, 0.4, 0.15), (0.3, 0.3, 0.2), (0.2, 0.2, 0.1), (0.34, 0.34, 0.33), (0.9, 0.6, 0.5)]
    for order in (slice(None), slice(None, None, -1)):
        cases = [("Top", dict(list(zip(["Shirt", "Coat", "Boot"], row, strict=True))[order])) for row in rows]
        answers = list(ontology.justify_all(cases, reading="joint"))
        assert [answer.status == "justified" for answer in answers] == [True, True, False, True, True]
        # The last row is no distribution, so each score is evidence of its own: odds of 9, 1.5 and 1, and 1 for none.
        assert [answer.support for answer in answers] == pytest.approx([0.85, 0.6, 0.4, 0.68 / 1.01, 10.5 / 12.5])


def test_concepts_that_can_hold_together_stay_independent_whatever_their_sum(tmp_path):
    scores = {"Shirt": 0.45, "Coat": 0.4, "Boot": 0.15}
    answer = ontology_of(tmp_path, WARDROBE).justify("Top", scores, reading="joint")
    assert (answer.status, answer.support) == ("contradicted", pytest.approx(1 - 0.55 * 0.6))
