"""Logical questions about one image, over a fixed set of class expressions. What is learnt serves every image."""

from collections.abc import Iterator, Sequence

from .encoding import Items, Verdict
from .enumeration import Walk
from .logic import Formula
from .oracle import Oracle, shrink
from .tableau import Deadline, Tableau

_MOST_REMEMBERED_LITERALS = 300_000


class Theory:
    """Observations are sets of literals. A goal is a literal too, in a slot apart from those of the observations."""

    def __init__(
        self,
        axioms: Sequence[Formula],
        concepts: Sequence[Formula],
        targets: Sequence[Formula],
        tableau: Tableau,
        fast: bool,
    ) -> None:
        self.axioms, self.expressions = axioms, [*concepts, *targets]
        self.concepts = {concept: index for index, concept in enumerate(concepts)}
        self.targets = {target: index for index, target in enumerate(targets, len(concepts))}
        self.oracle = Oracle(axioms, self.expressions, tableau, fast)
        everything = frozenset(range(1, self.oracle.count + 1))
        self._literals = everything - self.oracle.axioms
        self._rivals = [(literal, literal + 1) for literal in sorted(self._literals)[::2]]
        self._with_axioms = Walk(everything, self.oracle.test)
        self._literals_only = Walk(self._literals, self._test_literals, self._rivals)
        self._verdicts: dict[Items, Verdict] = {}

    def observation(self, concept: Formula, holds: bool) -> int:
        return self.oracle.literal(self.concepts[concept], holds)

    def goal(self, target: Formula, holds: bool = True) -> int:
        return self.oracle.literal(self.targets[target], holds)

    def test(self, literals: Items, deadline: Deadline) -> Verdict:
        """Test literals beside all the axioms. The verdict names literals only."""
        if literals not in self._verdicts:
            if len(self._verdicts) * len(self.expressions) > _MOST_REMEMBERED_LITERALS:
                self._verdicts.clear()
            verdict = self.oracle.test(literals | self.oracle.axioms, deadline)
            self._verdicts[literals] = Verdict(verdict.satisfiable, verdict.items & self._literals)
        return self._verdicts[literals]

    def entails(self, observations: Items, goal: int, deadline: Deadline) -> bool:
        return not self.test(observations | {self.oracle.opposite(goal)}, deadline).satisfiable

    def _test_literals(self, literals: Items, deadline: Deadline) -> Verdict:
        verdict = self.test(literals, deadline)
        if verdict.satisfiable:
            return verdict
        # Other axioms may do the work of one of the literals.
        return Verdict(False, shrink(verdict.items, lambda subset: self.test(subset, deadline)))

    def conflicts(self, literals: Items, deadline: Deadline) -> Iterator[Items]:
        """The minimal sets of these literals that the ontology forbids."""
        return self._literals_only.minimal_sets(literals, deadline)

    def justifications(self, observations: Items, goal: int, deadline: Deadline) -> Iterator[Items]:
        """The minimal sets of axioms and of these consistent observations that entail the goal."""
        denial = frozenset([self.oracle.opposite(goal)])
        for items in self._with_axioms.minimal_sets(self.oracle.axioms | observations | denial, deadline, denial):
            yield items - denial

    def sufficient_sets(self, literals: Items, goal: int, deadline: Deadline) -> Iterator[Items]:
        """The minimal consistent sets of these literals that entail the goal. Opposite literals may be among them."""
        denial = self.oracle.opposite(goal)
        for items in self._literals_only.minimal_sets(literals | {denial}, deadline, frozenset([denial])):
            if denial in items:
                yield items - {denial}

    def consequences(self, observations: Items, slots: Sequence[int], deadline: Deadline) -> list[bool | None] | None:
        """For each expression, the value that the observations entail, if any. None if they clash."""
        verdict = self.test(observations, deadline)
        if not verdict.satisfiable:
            return None
        possible = set(verdict.items)
        values: list[bool | None] = []
        for slot in slots:
            yes, no = self.oracle.literal(slot, True), self.oracle.literal(slot, False)
            for literal in (yes, no):
                if literal not in possible and (verdict := self.test(observations | {literal}, deadline)).satisfiable:
                    possible |= verdict.items
            values.append(None if yes in possible and no in possible else yes in possible)
        return values
