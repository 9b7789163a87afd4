"""Binary decision diagrams (Bryant, 1986) of what axioms say about the image itself.

A node is a number. The work is counted in steps, so a diagram that is too large is given up alike on every machine.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import zip_longest

from ..deadline import Deadline
from ..graphs import reachable
from ..terms import Term, fold

FALSE, TRUE = 0, 1
_MOST_STEPS = 1_500_000


class TooLarge(Exception):
    pass


class Diagrams:
    """Diagrams over `variables`, which are tested in that order. `nodes` has each one's (level, if false, if true)."""

    def __init__(self, variables: Sequence[Term]) -> None:
        self.levels = {variable: level for level, variable in enumerate(variables)}
        self.nodes = [(len(variables), FALSE, FALSE), (len(variables), TRUE, TRUE)]
        self._known: dict[tuple[int, int, int], int] = {}
        self.begin(Deadline(math.inf))

    def begin(self, deadline: Deadline) -> None:
        """Start a piece of work, with a fresh allowance of steps."""
        self._deadline, self._steps = deadline, 0

    def forget_after(self, count: int) -> None:
        while len(self.nodes) > count:
            del self._known[self.nodes.pop()]

    def _node(self, level: int, low: int, high: int) -> int:
        self._steps += 1
        if not self._steps % 4096:
            self._deadline.check()
            if self._steps > _MOST_STEPS:
                raise TooLarge
        if low == high:
            return low
        if (node := self._known.get(key := (level, low, high))) is None:
            node = self._known[key] = len(self.nodes)
            self.nodes.append(key)
        return node

    def _combine(self, decisive: int, one: int, other: int) -> int:
        """ "And" if `decisive` is FALSE, and "or" if it is TRUE. It keeps its own stack, as diagrams run deep."""
        nodes, results, done = self.nodes, list[int](), dict[tuple[int, int], int]()
        waiting = [(one, other, -1)]
        while waiting:
            one, other, level = waiting.pop()
            if level >= 0:
                high = results.pop()
                results[-1] = done[one, other] = self._node(level, results[-1], high)
            elif one <= TRUE or one == other:
                results.append(decisive if one == decisive else other)
            elif other <= TRUE:
                results.append(decisive if other == decisive else one)
            elif (known := done.get((one, other))) is not None:
                results.append(known)
            else:
                first, second = nodes[one], nodes[other]
                level = min(first[0], second[0])
                _, low, high = first if first[0] == level else (0, one, one)
                _, other_low, other_high = second if second[0] == level else (0, other, other)
                waiting += ((one, other, level), (high, other_high, -1), (low, other_low, -1))
        return results[0]

    def _joined(self, decisive: int, nodes: Iterable[int]) -> int:
        # In pairs of neighbours, so that no large diagram is rebuilt for each small one.
        left = sorted(nodes, key=lambda node: self.nodes[node][0]) or [1 - decisive]
        while len(left) > 1:
            left = [
                self._combine(decisive, *pair) for pair in zip_longest(left[::2], left[1::2], fillvalue=1 - decisive)
            ]
        return left[0]

    def all(self, nodes: Iterable[int]) -> int:
        return self._joined(FALSE, nodes)

    def any(self, nodes: Iterable[int]) -> int:
        return self._joined(TRUE, nodes)

    def under(self, root: int) -> list[int]:
        """The inner nodes of a diagram, each after those that it leads to."""
        return sorted(reachable([root, FALSE, TRUE], lambda node: self.nodes[node][1:]))[2:]

    def _rebuilt(self, root: int, ends: tuple[int, int], join: Callable[[int, int, int], int]) -> int:
        new = dict(enumerate(ends))
        for node in self.under(root):
            level, low, high = self.nodes[node]
            new[node] = join(level, new[low], new[high])
        return new[root]

    def negated(self, root: int) -> int:
        return self._rebuilt(root, (TRUE, FALSE), self._node)

    def projected(self, root: int, kept: Collection[int]) -> int:
        """True where some values of the variables outside the `kept` levels make it true."""

        def join(level: int, low: int, high: int) -> int:
            return self._node(level, low, high) if level in kept else self._combine(TRUE, low, high)

        return self._rebuilt(root, (FALSE, TRUE), join)

    def literal(self, variable: Term, holds: bool) -> int:
        return self._node(self.levels[variable], int(not holds), int(holds))

    def cube(self, signs: Sequence[int]) -> int:
        """Each variable is true where its sign is positive, false where it is negative, and free where it is 0."""
        node = TRUE
        for level, sign in reversed(list(enumerate(signs))):
            node = self._node(level, node if sign <= 0 else FALSE, node if sign >= 0 else FALSE)
        return node

    def of(self, term: Term, holds: bool = True) -> int:
        """The diagram of a class expression, or of an `always` or `disjoint` statement."""
        return fold(term, self._of_atom, self.all, self.any, holds)

    def _of_atom(self, atom: Term, holds: bool) -> int:
        if atom[0] != "disjoint":
            return self.literal(atom, holds)
        none, at_most_one = TRUE, TRUE
        for part in sorted(map(self.of, atom[1]), key=lambda node: -self.nodes[node][0]):
            absent = self.negated(part)
            at_most_one = self.any([self.all([part, none]), self.all([absent, at_most_one])])
            none = self.all([absent, none])
        return at_most_one

    def example(self, root: int) -> set[int]:
        """The levels that are true in one assignment that satisfies the diagram."""
        true = set()
        while root > TRUE:
            level, low, high = self.nodes[root]
            root = low or high
            true |= set() if low else {level}
        return true
