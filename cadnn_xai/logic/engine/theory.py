"""Logical questions about one image, over a fixed set of class expressions. What is learnt serves every image."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache

from ..deadline import Deadline
from ..locality import Modules
from ..owl.store import OwlStore
from ..terms import Formula, Statement
from .derivations import Unfinished
from .encoding import Satisfiability, Selectors
from .enumeration import MusEnumerator, SizeLimit, shrink
from .excerpts import excerpts
from .steps import steps_between
from .subset_solver import SubsetSolver

if TYPE_CHECKING:
    from .class_table import ClassTable

_MOST_REMEMBERED_LITERALS = 300_000
_FEWEST_CELLS = 150  # short of this, the search is quick, and a reason cites few axioms


class Assumption(NamedTuple):
    """That the image is in `formula`, which is exactly one of `options`. `text` stands for it among the axioms."""

    formula: Formula
    options: tuple[Formula, ...]
    text: str


class Theory:
    """A module's axioms, with the concepts and targets that can be asserted of an image.

    A literal is the selector of one such assertion. Observations are sets of literals, and a goal is a literal too.
    An assumption is about the image alone, but counts as one more axiom.
    """

    def __init__(
        self,
        axioms: Sequence[Formula],
        concepts: Sequence[Formula],
        targets: Sequence[Formula],
        assumption: Assumption | None,
        store: OwlStore,
        fast: bool,
    ) -> None:
        self.axioms, self.assumption = axioms, assumption
        self.expressions = [*concepts, *targets, *([assumption.formula] if assumption else [])]
        self.concepts = {concept: index for index, concept in enumerate(concepts)}
        self.targets = {target: index for index, target in enumerate(targets, len(concepts))}
        self.store, self._fast = store, fast
        self._solver = SubsetSolver(axioms, self.expressions, store, fast)
        self.assumed: Selectors = frozenset([self._solver.count - 1] if assumption else [])
        self.axiom_selectors = self._solver.axioms | self.assumed
        # By concept, the literal for its absence and then that for its presence.
        self.literals_of = {
            concept: [self._solver.literal(index, holds) for holds in (False, True)]
            for concept, index in self.concepts.items()
        }
        self.is_large = self._solver.is_large
        self.opposite, self.statement = self._solver.opposite, self._solver.statement
        everything = frozenset(range(1, self._solver.count + 1 - len(self.assumed)))
        self._literals = everything - self.axiom_selectors
        self._rivals = [(literal, literal + 1) for literal in sorted(self._literals)[::2]]
        self._with_axioms = MusEnumerator(everything, self._solver.test)
        self._literals_only = MusEnumerator(self._literals, self._test_literals, self._rivals)
        self._outcomes: LRUCache[Selectors, Satisfiability] = LRUCache(
            _MOST_REMEMBERED_LITERALS // (len(self.expressions) + 1)
        )

    @cached_property
    def table(self) -> "ClassTable | None":
        """The axioms as a table of classes, if they are a large one."""
        if not self._solver.is_propositional or sum(len(axiom.symbols) for axiom in self.axioms) < _FEWEST_CELLS:
            return None
        from .class_table import class_table  # it needs NumPy, whose import would be a tenth of a short run

        return class_table(self.axioms)

    def covers(self, concepts: Sequence[Formula], targets: Sequence[Formula], assumption: Assumption | None) -> bool:
        known = all(concept in self.concepts for concept in concepts) and all(
            target in self.targets for target in targets
        )
        return known and assumption == self.assumption

    def observation(self, concept: Formula, holds: bool) -> int:
        return self.literals_of[concept][bool(holds)]

    def goal(self, target: Formula, holds: bool = True) -> int:
        return self._solver.literal(self.targets[target], holds)

    def test(self, literals: Selectors, deadline: Deadline) -> Satisfiability:
        """Test literals beside all the axioms. The outcome names literals only."""
        if (outcome := self._outcomes.get(literals)) is None:
            whole = self._solver.test_literals(literals | self.assumed, deadline)
            outcome = self._outcomes[literals] = Satisfiability(whole.satisfiable, whole.selectors & self._literals)
        return outcome

    def core(self, literals: Selectors, deadline: Deadline) -> Selectors:
        """One minimal set of axioms and of these clashing literals that cannot hold."""
        return self._solver.test(literals | self.axiom_selectors, deadline).selectors

    def axiom_texts(self, selectors: Selectors) -> tuple[str, ...]:
        texts = sorted(self.store.render(self.axioms[selector - 1]) for selector in selectors & self._solver.axioms)
        return (self.assumption.text, *texts) if self.assumption and self.assumed <= selectors else tuple(texts)

    def _parted(self, justification: Selectors) -> tuple[list[Statement], list[Formula]]:
        premises = [self.statement(literal) for literal in sorted(justification - self._solver.axioms)]
        return premises, [self.axioms[selector - 1] for selector in sorted(justification & self._solver.axioms)]

    def steps(self, justification: Selectors, goal: int, deadline: Deadline) -> list[Statement]:
        """What a reader can conclude on the way from a justification's observations to the goal."""
        return steps_between(*self._parted(justification), self.statement(goal), self.store, self._fast, deadline)

    def excerpts(self, justification: Selectors, goal: int, deadline: Deadline) -> tuple[str, ...]:
        """As `axiom_texts`, for one without the assumption, with only the part of each long axiom that is needed."""
        return tuple(excerpts(*self._parted(justification | {self.opposite(goal)}), self.store, self._fast, deadline))

    def entails(self, observations: Selectors, goal: int, deadline: Deadline) -> bool:
        return not self.test(observations | {self.opposite(goal)}, deadline).satisfiable

    def _test_literals(self, literals: Selectors, deadline: Deadline) -> Satisfiability:
        outcome = self.test(literals, deadline)
        if outcome.satisfiable:
            return outcome
        # Other axioms may do the work of one of the literals.
        return Satisfiability(
            False, shrink(outcome.selectors, lambda subset: self.test(subset, deadline).core, deadline)
        )

    def conflicts(self, literals: Selectors, deadline: Deadline) -> Iterator[Selectors]:
        """The minimal sets of these literals that the ontology forbids."""
        derived = self._solver.derived(literals | self.axiom_selectors, literals, deadline)
        return self._either(derived, self._literals_only.minimal_sets(literals, deadline), walk_on=True)

    @staticmethod
    def _either(derived: Iterator[Selectors], walked: Iterator[Selectors], walk_on: bool) -> Iterator[Selectors]:
        """The sets that the chase derives and, if those may not be all, the others that the walk finds."""
        given = set()
        try:
            for selectors in derived:
                given.add(selectors)
                yield selectors
        except Unfinished:
            if not walk_on:
                raise
            yield from (others for others in walked if others not in given)

    def justifications(
        self, observations: Selectors, goal: int, deadline: Deadline, most: int | None = None, assuming: bool = True
    ) -> Iterator[Selectors]:
        """The minimal sets of axioms and of these consistent observations, `most` at most, that entail the goal."""
        denial = frozenset([self.opposite(goal)])
        limit = None if most is None else SizeLimit(self._literals, most + 1, self._solver.grown)
        among = (self.axiom_selectors if assuming else self._solver.axioms) | observations | denial
        derived = self._solver.derived(among, among, deadline)
        walked = self._with_axioms.minimal_sets(among, deadline, denial, limit)
        for selectors in self._either(derived, walked, walk_on=not self.is_large):
            if most is None or len(selectors & observations) <= most:
                yield selectors - denial

    def grown(self, literals: Selectors, among: Selectors, deadline: Deadline) -> Selectors:
        """Consistent literals, with as many of `among` as readily hold beside them."""
        return self._solver.grown(literals | self.assumed, among | self.assumed, deadline, True) & self._literals

    def first_justification(
        self, observations: Selectors, goal: int, deadline: Deadline, avoided: Mapping[int, int] | None = None
    ) -> Selectors:
        """Always the same one, for observations that entail the goal.

        If it can, it does without the assumption, then without the axioms that name nothing observed, and then without
        those that are `avoided` most.
        """
        denial, avoided = self.opposite(goal), avoided or {}
        if self.is_large:
            with suppress(Unfinished):
                return next(self.justifications(observations, goal, deadline))
            return self.core(observations | {denial}, deadline) - {denial}
        given = [denial, *sorted(observations)]
        if self.assumed and self._solver.test_literals(frozenset(given), deadline).satisfiable:
            given += self.assumed
        symbols = {symbol for literal in observations for symbol in self.statement(literal)[0].symbols}
        near = {selector for symbol in symbols for selector in self._naming[symbol]}

        def in_order(axioms: Iterable[int]) -> list[int]:
            return sorted(sorted(axioms), key=lambda axiom: avoided.get(axiom, 0))

        core = self._solver.earliest_core([*given, *in_order(near)], deadline)
        core = core or self._solver.earliest_core(
            [*given, *in_order(near), *in_order(self._solver.axioms - near)], deadline
        )
        assert core is not None
        return core - {denial}

    @cached_property
    def _naming(self) -> dict[str, list[int]]:
        selectors = defaultdict(list)
        for selector, axiom in enumerate(self.axioms, 1):
            for symbol in axiom.symbols:
                selectors[symbol].append(selector)
        return selectors

    def justifications_afresh(
        self, observations: Selectors, goal: int, deadline: Deadline, most: int | None
    ) -> Iterator[Selectors]:
        """Always in the same order, since they come from a theory that knows only this question."""
        statements, (target, holds) = list(map(self.statement, sorted(observations))), self.statement(goal)
        concepts, assumed = (
            [concept for concept, _ in statements],
            [self.statement(literal)[0] for literal in self.assumed],
        )
        axioms = Modules(self.axioms, ()).for_question([*concepts, target, *assumed])
        fresh = Theory(axioms, concepts, [target], self.assumption, self.store, self._fast)
        literals = {fresh.observation(*statement): self.observation(*statement) for statement in statements}
        places = {axiom: selector for selector, axiom in enumerate(self.axioms, 1)}
        ours = literals | dict(enumerate(map(places.__getitem__, axioms), 1))
        ours |= dict(zip(fresh.assumed, self.assumed, strict=True))
        for justification in fresh.justifications(frozenset(literals), fresh.goal(target, holds), deadline, most):
            yield frozenset(map(ours.__getitem__, justification))

    def sufficient_sets(self, literals: Selectors, goal: int, deadline: Deadline) -> Iterator[Selectors]:
        """The minimal consistent sets of these literals that entail the goal. Opposite literals may be among them."""
        denial = self.opposite(goal)
        for selectors in self._literals_only.minimal_sets(literals | {denial}, deadline, frozenset([denial])):
            if denial in selectors:
                yield selectors - {denial}

    def consequences(
        self, observations: Selectors, concepts: Sequence[Formula], deadline: Deadline
    ) -> list[bool | None] | None:
        """For each concept, the value that the observations entail, if any. None if they clash."""
        outcome = self.test(observations, deadline)
        if not outcome.satisfiable:
            return None
        possible = set(outcome.selectors)
        values: list[bool | None] = []
        for concept in concepts:
            yes, no = self.observation(concept, True), self.observation(concept, False)
            for literal in (yes, no):
                if literal not in possible and (outcome := self.test(observations | {literal}, deadline)).satisfiable:
                    possible |= outcome.selectors
            values.append(None if yes in possible and no in possible else yes in possible)
        return values
