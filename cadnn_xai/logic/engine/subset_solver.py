"""Decide exactly whether a set of axioms and observations can hold: by the chase, by SAT, or by HermiT."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from weakref import WeakKeyDictionary

from ..deadline import Deadline
from ..owl.store import OwlStore
from ..terms import Formula, Statement, Term, negate
from .chase import Workarounds
from .derivations import Derivations, Unfinished
from .encoding import Encoding, Satisfiability, Selectors, Shape, TooHard
from .enumeration import shrink
from .model_search import ModelSearch
from .rules import is_horn

# A module with more axioms about properties than this, nearly all of them Horn, has no model small enough for SAT.
_MOST_SEARCHED_AXIOMS, _MOST_NOT_HORN = 100, 0.1
_MOST_CORES, _MOST_MODELS = 5_000, 1_000
_MOST_REFUTED = 3
_MOST_SET_APART = 500
# Rows this wide seldom repeat. After a few, it pays to try listing the cores of all rows at once.
_MANY_LITERALS, _ROWS_BEFORE_LISTING = 30, 4
_workarounds: WeakKeyDictionary[OwlStore, Workarounds] = WeakKeyDictionary()


class SubsetSolver:
    """Selectors 1..A switch the axioms on. Each expression then has two: the image is in it, or is not."""

    def __init__(self, axioms: Sequence[Formula], expressions: Sequence[Formula], store: OwlStore, fast: bool) -> None:
        self.axioms = frozenset(range(1, len(axioms) + 1))
        self.count = len(axioms) + 2 * len(expressions)
        self._formulas = (axioms, expressions)
        self._store = store
        self._statements: dict[int, Sequence[Term]] = {}
        for selector, axiom in enumerate(axioms if fast else (), 1):
            if axiom.sufficient is not None:
                self._statements[selector] = axiom.sufficient
        for index, expression in enumerate(expressions if fast else ()):
            for term in expression.terms or ():
                self._statements[self.literal(index, True)] = [("here", term)]
                self._statements[self.literal(index, False)] = [("here", negate(term))]
        self._stronger = frozenset(selector for selector, axiom in enumerate(axioms, 1) if axiom.terms is None)
        exact = {selector: terms for selector, terms in self._statements.items() if selector not in self._stronger}
        self._search = ModelSearch(exact, self._formulas, self._ask_hermit) if fast else None
        self.is_propositional = self._search is not None and self.axioms <= self._search.propositional
        self._chased, self.is_large = self._for_the_chase()
        self._cores: dict[Selectors, list[Selectors]] = {}  # by their literals
        self._held: deque[Selectors] = deque(maxlen=_MOST_MODELS)  # the literals of each model of all the axioms
        self._rows = 0
        self._every_core: dict[int, list[tuple[int, Selectors]]] | None = None  # by their rarest selector, with a rank

    def _for_the_chase(self) -> tuple[Selectors, bool]:
        """The selectors that go to the chase first, and whether the module is too large for anything else."""
        if self._search is None or any(
            formula.names_individuals for formulas in self._formulas for formula in formulas
        ):
            return frozenset(), False
        horn = frozenset(selector for selector, terms in self._statements.items() if all(map(is_horn, terms)))
        is_large = len(self.axioms - self._search.propositional) > _MOST_SEARCHED_AXIOMS
        is_large = is_large and len(self.axioms - horn) <= _MOST_NOT_HORN * len(self.axioms)
        return frozenset(self._statements) if is_large else horn if self.axioms <= horn else frozenset(), is_large

    @cached_property
    def _derivations(self) -> Derivations:
        return Derivations(
            {selector: self._statements[selector] for selector in sorted(self._chased)},
            self._stronger,
            _workarounds.setdefault(self._store, Workarounds()),
        )

    @cached_property
    def _with_all_axioms(self) -> Encoding | None:
        """Where there are no properties. Its selectors are the literals, less the number of axioms."""
        if self._search is None or len(self._search.propositional) < self.count:
            return None
        offset, literals = len(self.axioms), range(len(self.axioms) + 1, self.count + 1)
        given = [statement for selector in range(1, offset + 1) for statement in self._statements[selector]]
        return Encoding(
            {literal - offset: self._statements[literal] for literal in literals}, len(literals), Shape(1, 1), given
        )

    def literal(self, index: int, holds: bool) -> int:
        return len(self.axioms) + 2 * index + (1 if holds else 2)

    def opposite(self, literal: int) -> int:
        return literal + 1 if (literal - len(self.axioms)) % 2 else literal - 1

    def statement(self, literal: int) -> Statement:
        index, negated = divmod(literal - len(self.axioms) - 1, 2)
        return self._formulas[1][index], not negated

    def test(self, selectors: Selectors, deadline: Deadline) -> Satisfiability:
        """The exact answer. If the selectors cannot hold, the outcome's are a minimal subset that cannot."""
        deadline.check()
        for literals in filter(selectors.issuperset, self._cores):
            for core in filter(selectors.issuperset, self._cores[literals]):
                return Satisfiability(False, core)
        for literals in filter((selectors - self.axioms).issubset, self._held if self.axioms <= selectors else ()):
            return Satisfiability(True, literals | self.axioms)
        if (outcome := self._by_chase(selectors, deadline)) is None:
            outcome = self._by_search(selectors, deadline)
            if outcome.satisfiable and self.axioms <= outcome.selectors:
                self._held.appendleft(outcome.selectors - self.axioms)
        elif not outcome.satisfiable:
            outcome = Satisfiability(
                False, shrink(outcome.selectors, lambda subset: self._part(subset, deadline), deadline)
            )
        if not outcome.satisfiable:
            if len(self._cores) > _MOST_CORES:
                self._cores.clear()
            self._cores.setdefault(outcome.selectors - self.axioms, []).append(outcome.selectors)
        return outcome

    def test_literals(self, literals: Selectors, deadline: Deadline) -> Satisfiability:
        """Beside all the axioms. The outcome names literals only, and a core need not be minimal."""
        deadline.check()
        if self._with_all_axioms:
            offset = len(self.axioms)
            with suppress(TooHard):
                outcome = self._with_all_axioms.test([literal - offset for literal in literals])
                return Satisfiability(
                    outcome.satisfiable, frozenset([shifted + offset for shifted in outcome.selectors])
                )
        selectors = literals | self.axioms
        if len(literals) >= _MANY_LITERALS:
            self._rows += 1
            if self._rows == _ROWS_BEFORE_LISTING:
                self._list_every_core(deadline)
        outcome = self._by_chase(selectors, deadline) or self.test(selectors, deadline)
        return Satisfiability(outcome.satisfiable, outcome.selectors - self.axioms)

    def _list_every_core(self, deadline: Deadline) -> None:
        if len(self._chased) == self.count and all(
            is_horn(term) for terms in self._statements.values() for term in terms
        ):
            cores = self._derivations.every_core(self._chased, deadline)
            if cores is not None:
                self._every_core = {}
                for rank, core in enumerate(cores):
                    self._every_core.setdefault(max(core, key=self._rarity), []).append((rank, core))

    def _rarity(self, selector: int) -> int:
        """Every row has all the axioms, and in a wide row most concepts are absent."""
        return 0 if selector in self.axioms else 1 + self.statement(selector)[1]

    def _listed_cores(self, selectors: Selectors) -> list[Selectors]:
        assert self._every_core is not None
        candidates = filter(None, map(self._every_core.get, selectors))
        return [
            core for _, core in sorted(ranked for group in candidates for ranked in group if ranked[1] <= selectors)
        ]

    def earliest_core(self, ordered: Sequence[int], deadline: Deadline) -> Selectors | None:
        """The one that best avoids the later selectors. Unlike `test`'s, it owes nothing to earlier questions."""

        def earliest(core: Callable[[Selectors], Selectors | None]) -> Selectors | None:
            clash = core(frozenset(ordered))
            return None if clash is None else shrink(clash, core, deadline, ordered)

        if self._search and len(ordered) <= _MOST_SET_APART and self._search.propositional.issuperset(ordered):
            with suppress(TooHard):
                return earliest(self._search.apart(frozenset(ordered)))
        return earliest(lambda subset: self.test(subset, deadline).core)

    def _by_chase(self, selectors: Selectors, deadline: Deadline) -> Satisfiability | None:
        if not selectors <= self._chased or not self._chased:
            return None
        if self._every_core is not None:
            cores = self._listed_cores(selectors)
            return Satisfiability(False, cores[0]) if cores else Satisfiability(True, selectors)
        outcome, is_certain = self._derivations.test(selectors, deadline)
        is_certain = is_certain or (self.is_large and not self._ask_hermit(outcome.selectors, deadline))
        return outcome if is_certain else None

    def _part(self, selectors: Selectors, deadline: Deadline) -> Selectors | None:
        """The core, if any, of part of a core that the chase found."""
        if outcome := self._by_chase(selectors, deadline):
            return outcome.core
        return None if self._ask_hermit(selectors, deadline) else selectors

    def _by_search(self, selectors: Selectors, deadline: Deadline) -> Satisfiability:
        if self._search and not self.is_large and (outcome := self._search.test(selectors, deadline)):
            return outcome
        if self._ask_hermit(selectors, deadline):
            return Satisfiability(True, selectors)
        return Satisfiability(
            False, shrink(selectors, lambda subset: None if self._ask_hermit(subset, deadline) else subset, deadline)
        )

    def _ask_hermit(self, selectors: Selectors, deadline: Deadline) -> bool:
        axioms = [self._formulas[0][selector - 1] for selector in sorted(selectors & self.axioms)]
        return self._store.consistent(axioms, map(self.statement, sorted(selectors - self.axioms)), deadline)

    def derived(self, among: Selectors, counted: Selectors, deadline: Deadline) -> Iterator[Selectors]:
        """The minimal sets of `counted` that cannot hold beside the rest of `among`, smallest first.

        Raises `Unfinished` if there may be others, which a hitting-set walk must then find.
        """
        if not among <= self._chased or not self._chased:
            raise Unfinished
        if self._every_core is not None:
            parts = dict.fromkeys(core & counted for core in self._listed_cores(among))
            yield from (part for part in parts if counted == among or not any(other < part for other in parts))
            return
        if (labelling := self._derivations.labelling(among, counted, deadline)) is None:
            return
        doubted: list[Selectors] = []
        for clash, is_exact in labelling.sets():
            if not is_exact and (not self.is_large or counted != among):
                raise Unfinished
            if not is_exact and self._ask_hermit(clash, deadline):
                doubted.append(clash)
                if len(doubted) == _MOST_REFUTED:
                    labelling.keep_to_exact()
                continue
            if any(map(clash.issuperset, doubted)) or not labelling.covers:  # a smaller set may have been missed
                clash = shrink(clash, lambda subset: self._part(subset, deadline), deadline)
            labelling.settle(clash)
            yield clash
        if doubted or not labelling.covers:
            raise Unfinished

    def grown(
        self, selectors: Selectors, among: Selectors, deadline: Deadline, beside_axioms: bool = False
    ) -> Selectors:
        """These satisfiable selectors, with as many of `among` as are readily shown to hold beside them."""
        waiting = [sorted(among - selectors)]
        while waiting:
            if not (more := [selector for selector in waiting.pop() if selector not in selectors]):
                continue
            outcome = self._find_model((selectors & among).union(more), beside_axioms, deadline)
            if outcome.satisfiable:
                selectors = outcome.selectors
            elif len(more) > 1:
                waiting += [more[len(more) // 2 :], more[: len(more) // 2]]
        return selectors

    def _find_model(self, selectors: Selectors, beside_axioms: bool, deadline: Deadline) -> Satisfiability:
        """Exact only when it finds one."""
        deadline.check()
        if beside_axioms and self._with_all_axioms:
            return self.test_literals(selectors, deadline)
        selectors = selectors | self.axioms if beside_axioms else selectors
        if self._chased and selectors <= self._chased:
            return self._derivations.test(selectors, deadline)[0]
        if self._search and selectors <= self._search.encoded:
            return self._search.find_model(selectors)
        return Satisfiability(self._ask_hermit(selectors, deadline), selectors)
