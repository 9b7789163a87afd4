"""Search for a small finite model with a SAT solver, with one selector per axiom and per observation.

A satisfying assignment is a real model, so "satisfiable" is exact. "Unsatisfiable" means only that no model has this
shape. Element 0 is the individual that is observed.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pysat.solvers import MinisatGH

from ..datatypes.cells import Slot, pools
from ..deadline import Deadline
from ..terms import Term
from .gates import Gates

Selectors = frozenset[int]
_MOST_CONFLICTS = 4_000
MOST_VALUES = 12


class Satisfiability(NamedTuple):
    """If satisfiable, `selectors` are all that hold in the model found. If not, they are an unsatisfiable core."""

    satisfiable: bool
    selectors: Selectors

    @property
    def core(self) -> Selectors | None:
        return None if self.satisfiable else self.selectors


class Witness(NamedTuple):
    """An element that element 0 may reach by `role`, and that is otherwise in only these classes and properties."""

    role: str
    symbols: frozenset[str]


class Shape(NamedTuple):
    """At most `size` general elements. Every link touches one of the first `hubs`, so wide models cost linear space.

    With `witnesses`, each of many observations like `has some X` has a place of its own, so there is no search over
    which goes where.
    """

    size: int
    hubs: int
    witnesses: tuple[Witness, ...] = ()


class TooHard(Exception):
    """The solver gave up, as it does on counting arguments that HermiT settles at once."""


def true_among_first(model: list[int], count: int) -> Selectors:
    return frozenset([literal for literal in model[:count] if literal > 0])


class Encoding:
    """Selectors are the variables from 1 to `count`. One that is not in `selectors` is never true.

    Each switches on a list of the axioms in `terms.py`, or of ("here", e), which puts element 0 in e. The
    statements that are `given` always hold.
    """

    def __init__(
        self,
        selectors: Mapping[int, Sequence[Term]],
        count: int,
        shape: Shape,
        given: Sequence[Term] = (),
        deadline: Deadline | None = None,
    ) -> None:
        self.shape = shape
        self._count = count
        self._solver = MinisatGH()
        self._add = self._solver.add_clause
        self._gates = Gates(count, self._add)
        self._known: dict[object, int] = {}
        self._places: dict[str, list[int]] = {}
        self._elements = range(shape.size + len(shape.witnesses))
        self._exists = [self._gates.true, *(self._gates.fresh() for _ in self._elements[1:])]
        self._pools = self._values(statement for statements in (given, *selectors.values()) for statement in statements)
        for statement in given:
            self._state(statement, self._gates.true)
        for selector in range(1, count + 1):
            if deadline:
                deadline.check()
            if selector not in selectors:
                self._add([-selector])
            for statement in selectors.get(selector, ()):
                self._state(statement, selector)
        # Selectors lean to on, so that a model vouches for as many selectors as it can.
        self._solver.set_phases(list(range(1, count + 1)))

    def core(self, selectors: Iterable[int]) -> Selectors | None:
        """Some of these selectors that have no model of this shape, or None if they all have one."""
        self._solver.conf_budget(_MOST_CONFLICTS)
        answer = self._solver.solve_limited(sorted(selectors, reverse=True), expect_interrupt=True)
        if answer is None:
            raise TooHard
        return None if answer else frozenset(self._solver.get_core() or ())

    def test(self, selectors: Iterable[int]) -> Satisfiability:
        if (core := self.core(selectors)) is not None:
            return Satisfiability(False, core)
        return Satisfiability(True, true_among_first(self._solver.get_model(), self._count))

    def _values(self, statements: Iterable[Term]) -> dict[str, list[Slot] | None]:
        return pools(statements, MOST_VALUES, certain=True)

    def _variable(self, key: object) -> int:
        if key not in self._known:
            self._known[key] = self._gates.fresh()
        return self._known[key]

    def _neighbours(self, element: int) -> range:
        return self._elements if element < self.shape.hubs else self._elements[: self.shape.hubs]

    def _admits(self, element: int, iri: str) -> bool:
        return element < self.shape.size or iri in self.shape.witnesses[element - self.shape.size].symbols

    def _link(self, role: Term, source: int, target: int) -> int:
        iri, source, target = key = (role[0], target, source) if role[1] else (role[0], source, target)
        to_witness = (
            source == 0 and target >= self.shape.size and self.shape.witnesses[target - self.shape.size].role == iri
        )
        if min(source, target) >= self.shape.hubs or not (to_witness or self._admits(max(source, target), iri)):
            return self._gates.false
        if key not in self._known:
            link = self._variable(key)
            self._add([-link, self._exists[source]])
            self._add([-link, self._exists[target]])
        return self._known[key]

    def _is_individual(self, name: str, element: int) -> int:
        if name not in self._places:
            places = self._places[name] = [self._gates.fresh() for _ in self._elements]
            self._add(places)
            self._gates.require_at_most_one(places)
            for place, exists in zip(places, self._exists, strict=True):
                self._add([-place, exists])
        return self._places[name][element]

    def _has_value(self, name: str, element: int, value: Slot) -> int:
        return self._variable(("value", name, element, value)) if self._admits(element, name) else self._gates.false

    def _member(self, term: Term, element: int) -> int:
        """A literal that is true exactly when the element is in the class expression."""
        if (literal := self._known.get(key := (term, element))) is None:  # a deep term is slow to hash
            literal = self._known[key] = self._define(term, element)
        return literal

    def _define(self, term: Term, element: int) -> int:
        match term:  # not by `fold`, which would encode a shared part again each time that it met it
            case ("top",):
                return self._gates.true
            case ("not", inner):
                return -self._member(inner, element)
            case ("and", parts):
                return self._gates.all([self._member(part, element) for part in parts])
            case ("or", parts):
                return self._gates.any([self._member(part, element) for part in parts])
            case ("class", iri):
                return self._gates.fresh() if self._admits(element, iri) else self._gates.false
            case ("one", name):
                return self._is_individual(name, element)
            case ("self", role):
                return self._link(role, element, element)
            case ("min", count, role, filler):
                witnesses = [
                    self._gates.all([self._link(role, element, other), self._member(filler, other)])
                    for other in self._neighbours(element)
                ]
                return self._gates.at_least(count, witnesses)
        _, count, name, data_range = term
        fitting = [value for value in self._pools[name] or () if value[0].is_in(data_range)]
        return self._gates.at_least(count, [self._has_value(name, element, value) for value in fitting])

    def _paths(self, roles: Sequence[Term], source: int) -> dict[int, int]:
        """For each element, a literal that is true when following the roles from `source` reaches it."""
        reached = {source: self._gates.true}
        for role in roles:
            ways = defaultdict(list)
            for middle, arrived in reached.items():
                for target in self._neighbours(middle):
                    ways[target].append(self._gates.all([arrived, self._link(role, middle, target)]))
            reached = {target: self._gates.any(literals) for target, literals in ways.items()}
        return reached

    def _state(self, statement: Term, selector: int) -> None:
        if statement[0] == "here":
            self._add([-selector, self._member(statement[1], 0)])
            return
        for element in self._elements:
            unless = [-selector, -self._exists[element]]
            match statement:
                case ("always", ("or", parts)):
                    self._add([*unless, *[self._member(part, element) for part in parts]])
                case ("disjoint", parts):
                    self._gates.require_at_most_one([self._member(part, element) for part in parts], unless)
                case ("chain", roles, role):
                    for middle, arrived in self._paths(roles[:-1], element).items():
                        for target in self._neighbours(middle):
                            step = self._link(roles[-1], middle, target)
                            self._add([-selector, -arrived, -step, self._link(role, element, target)])
                case ("apart", one, other):
                    for target in self._neighbours(element):
                        self._add([-selector, -self._link(one, element, target), -self._link(other, element, target)])
                case ("data sub" | "data apart" as kind, one, other):
                    sign = 1 if kind == "data sub" else -1
                    for value in self._pools[one] or ():
                        first, second = (self._has_value(name, element, value) for name in (one, other))
                        self._add([*unless, -first, sign * second])
                case _:
                    raise AssertionError(f"No encoding for {statement}")
