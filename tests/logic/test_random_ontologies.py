"""Both engines against each other, and against HermiT asked directly about the whole ontology."""

import itertools
import math
import os
import random
from pathlib import Path

import pytest
from helpers import ontology_of
from random_ontologies import DECLARATIONS, axiom

import cadnn_xai as cx
from cadnn_xai.logic.deadline import Deadline
from cadnn_xai.logic.owl.store import OwlStore

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
SEEDS = range(int(os.environ.get("CADNN_XAI_RANDOM_ONTOLOGIES", 80)))
OBSERVABLE = [
    "A",
    "B",
    "C",
    "D",
    "r some A",
    "r some B",
    "t some C",
    "s only D",
    "r min 2 A",
    "r max 1 B",
    "{i}",
    "inverse r some C",
    "p value 1",
    "p some xsd:integer[>= 2]",
    'q value "x"',
]


class Direct:
    """HermiT on the given axioms, with no module, cache or search of ours."""

    def __init__(self, ontology):
        self.store = OwlStore(Path(ontology.source), {})
        self.axioms = {self.store.render(formula): formula for formula in self.store.axioms}

    def consistent(self, facts, axioms=None):
        chosen = self.store.axioms if axioms is None else [self.axioms[text] for text in axioms]
        return self.store.consistent(chosen, [(self.store.parse(name), holds) for name, holds in facts], Deadline(60))


def problem(seed, folder):
    rng = random.Random(seed)
    while True:
        axioms = DECLARATIONS + "\n" + "\n".join(axiom(rng) for _ in range(rng.randint(5, 9)))
        try:
            return rng, ontology_of(folder, axioms), ontology_of(folder, axioms, engine="hermit")
        except cx.InputError as error:
            assert "inconsistent" in str(error)


def check_justifications(direct, answer):
    denial = (answer.target, answer.status == "contradicted")
    assert answer.justifications
    for justification in answer.justifications:
        facts = [(name, answer.observations[name]) for name in justification.observations]
        if len(direct.axioms) == len(direct.store.axioms):  # two axioms can read alike
            assert not direct.consistent([*facts, denial], justification.axioms)
            for left_out in justification.axioms:
                assert direct.consistent([*facts, denial], set(justification.axioms) - {left_out})
            for left_out in facts:
                assert direct.consistent([*(set(facts) - {left_out}), denial], justification.axioms)


def check_by_brute_force(direct, answer):
    names = list(answer.observations)
    worlds = [dict(zip(names, values, strict=True)) for values in itertools.product([True, False], repeat=len(names))]
    worlds = [world for world in worlds if direct.consistent(world.items())]

    def probability(world):
        return math.prod(
            answer.probabilities[n] if holds else 1 - answer.probabilities[n] for n, holds in world.items()
        )

    if answer.status == "inconsistent":
        subsets = [set(s) for size in range(5) for s in itertools.combinations(answer.observations.items(), size)]
        clashing = [subset for subset in subsets if not any(subset <= world.items() for world in worlds)]
        minimal = [
            sorted(name for name, _ in clash) for clash in clashing if not any(other < clash for other in clashing)
        ]
        assert sorted(map(list, answer.conflicts)) == sorted(minimal)
        assert answer.repaired.observations == max(worlds, key=probability)
    else:
        entailing = [world for world in worlds if not direct.consistent([*world.items(), (answer.target, False)])]
        changes = [dict(world.items() - answer.observations.items()) for world in entailing]
        smallest = [change for change in changes if len(change) == min(map(len, changes))]
        assert [change.observations for change in answer.changes] == sorted(smallest, key=probability, reverse=True)
        assert answer.changes_complete


@pytest.mark.parametrize("seed", SEEDS)
def test_engines_agree_and_are_exact(seed, tmp_path):
    rng, fast, slow = problem(seed, tmp_path)
    direct = Direct(fast)
    names = rng.sample(OBSERVABLE, 4)
    for _ in range(3):
        observations, target = {name: rng.random() ** 0.6 for name in names}, rng.choice(["E", "E", "not E", "D or C"])
        answer = fast.justify(target, observations)
        assert answer.complete
        assert answer == slow.justify(target, observations)
        facts = list(answer.observations.items())
        possible = tuple(direct.consistent([*facts, (target, holds)]) for holds in (True, False))
        statuses = {(True, False): "justified", (False, True): "contradicted", (True, True): "unsupported"}
        assert answer.status == statuses.get(possible, "inconsistent")
        if answer.status in ("justified", "contradicted"):
            check_justifications(direct, answer)
        else:
            check_by_brute_force(direct, answer)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 13])
@pytest.mark.slow
def test_engines_agree_on_many_existentials(seed, tmp_path):
    """Ten or more switch the encoding to one witness each."""
    rng, fast, slow = problem(1_000 + seed, tmp_path)
    names = [f"{role} some {name}" for role in ("r", "s", "t") for name in "ABCD"]
    observations = {name: rng.random() ** 0.3 for name in names}
    assert (
        fast.justify("E", observations, time_limit=300).to_dict()
        == slow.justify("E", observations, time_limit=300).to_dict()
    )
