"""Test selectors by SAT, in finite models that grow as they must. "None this small" is confirmed before it counts."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, lru_cache

from ..deadline import Deadline
from ..locality import one_sided_module
from ..terms import Formula, Term, atoms, is_propositional, symbols_of
from .encoding import Encoding, Satisfiability, Selectors, Shape, TooHard, Witness
from .enumeration import shrink
from .unfolding import refutes

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_SMALL = 12  # up to this size, trying a larger model is cheaper than starting Java
_HUBS = (1, 2, 3, 4, 6, 8, 12)
_FEWEST_WITNESSES = 10
_MOST_REMEMBERED = 5_000


class ModelSearch:
    """`statements` has the selectors that can be encoded, and `can_hold` is HermiT's word on some selectors."""

    def __init__(
        self,
        statements: Mapping[int, Sequence[Term]],
        formulas: tuple[Sequence[Formula], Sequence[Formula]],
        can_hold: Callable[[Selectors, Deadline], bool],
    ) -> None:
        self._statements, self._formulas, self._can_hold = statements, formulas, can_hold
        self._count = len(formulas[0]) + 2 * len(formulas[1])
        self.encoded = frozenset(statements)
        self.propositional = frozenset(selector for selector, terms in statements.items() if is_propositional(terms))
        self.apart = lru_cache(2)(self._apart)
        self._without_small_model: list[Selectors] = []

    @cached_property
    def _encoding(self) -> Encoding:
        terms = (term for expression in self._formulas[1] for term in expression.terms or ())
        linked = any(atom[0] == "min" for atom in atoms(*terms))  # it will need a second element
        return Encoding(self._statements, self._count, Shape(1 + linked, 1))

    def find_model(self, selectors: Selectors) -> Satisfiability:
        """Exact only when it finds one."""
        try:
            return self._encoding.test(selectors)
        except TooHard:
            return Satisfiability(False, selectors)

    def test(self, selectors: Selectors, deadline: Deadline) -> Satisfiability | None:
        """The exact answer, with a minimal core. None where only HermiT can tell."""
        encoded = selectors & self.encoded
        while not any(known <= selectors for known in self._without_small_model):
            deadline.check()
            try:
                outcome = self._encoding.test(encoded)
                if outcome.satisfiable:
                    return outcome if encoded == selectors else None
                if outcome.selectors <= self.propositional:  # then one element is as good as many
                    return Satisfiability(False, shrink(outcome.selectors, self.apart(outcome.selectors), deadline))
                suspect = shrink(outcome.selectors, self._encoding.core, deadline)
            except TooHard:
                if not self._can_hold(selectors, deadline):
                    return None
                self._grow(encoded, _SIZES[-1], deadline)
                return Satisfiability(True, selectors)
            # Each proper subset of the suspect had a real model, so if it has none, it is minimal.
            if refutes(map(self._statements.__getitem__, sorted(suspect))):
                return Satisfiability(False, suspect)
            if self._grow(suspect, _SMALL, deadline):
                continue
            if not self._can_hold(suspect, deadline):
                return Satisfiability(False, suspect)
            if not self._grow(suspect, _SIZES[-1], deadline):
                self._without_small_model = [*self._without_small_model[-_MOST_REMEMBERED:], suspect]
        return None

    def _apart(self, selectors: Selectors) -> Callable[[Selectors], Selectors | None]:
        """Finds cores among these few selectors, which have no properties, with a solver that holds nothing else."""
        order = [0, *sorted(selectors)]
        places = {selector: place for place, selector in enumerate(order)}
        encoding = Encoding({places[old]: self._statements[old] for old in selectors}, len(selectors), Shape(1, 1))

        def core(subset: Selectors) -> Selectors | None:
            clash = encoding.core(map(places.__getitem__, subset))
            return None if clash is None else frozenset(map(order.__getitem__, clash))

        return core

    @cached_property
    def _witnesses(self) -> tuple[Witness, ...]:
        """One for each `some` among the expressions, if they are many, with the symbols that it can be forced into."""
        axioms, expressions = self._formulas
        terms = dict.fromkeys(term for e in expressions for term in e.terms or () if term[:2] == ("min", 1))
        witnesses = []
        for _, _, (role, _), filler in terms if len(terms) >= _FEWEST_WITNESSES else ():
            forced = one_sided_module(axioms, symbols_of([filler]), False)[1]
            linked = one_sided_module(axioms, forced | {role}, False)[1]
            witnesses.append(Witness(role, frozenset(linked - {role} | forced)))
        return tuple(witnesses)

    def _grow(self, selectors: Selectors, largest: int, deadline: Deadline) -> bool:
        """Move to the least larger shape in which these selectors have a model. False if there is none."""
        current = self._encoding.shape
        statements = {new: self._statements[old] for new, old in enumerate(sorted(selectors), 1)}

        @cache
        def fits(shape: Shape) -> bool:
            deadline.check()
            try:
                return (
                    shape != current
                    and Encoding(statements, len(statements), shape, (), deadline).core(statements) is None
                )
            except TooHard:
                return False

        for size in (size for size in _SIZES if current.size <= size <= largest):
            shapes = [Shape(size, hubs, self._witnesses) for hubs in _HUBS if current.hubs <= hubs <= size]
            # Many hubs in a wide domain would make every later test slow.
            shapes = [shape for shape in shapes if size + len(shape.witnesses) <= 24 or shape.hubs <= 4]
            shapes = [shape for shape in shapes if largest > _SMALL or shape.hubs <= max(4, current.hubs)]
            if shapes and fits(shapes[-1]):
                self._encoding = Encoding(self._statements, self._count, next(filter(fits, shapes)), (), deadline)
                return True
        return False
