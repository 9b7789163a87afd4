"""Find the justifications with the fewest observations, or with the most reliable, without listing all the others.

A set of observations entails the goal exactly when every counterexample disagrees with one of them. So the sets
wanted are the cheapest hitting sets of those disagreements, and counterexamples are kept for later images.

What is kept only saves time: every tie is settled by a fixed order, so an answer depends on its own row alone,
unless it says that it was cut short.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count, islice
from math import fsum

from cachetools import LRUCache

from ..deadline import Deadline, OutOfTime, allowance
from ..engine.derivations import Unfinished
from ..engine.encoding import Selectors
from ..engine.enumeration import shrink
from ..engine.hitting import HittingSets, members
from ..engine.theory import Theory

Costs = Mapping[int, float]
_MOST_COUNTEREXAMPLES = 2_000
_MOST_REMEMBERED = 5_000
_LONGEST_COMPARED_PROOF, _MOST_COMPARED_PROOFS = 12, 20
_MOST_VARIED = 10
_FEW_OBSERVATIONS, _MOST_SORTED = 16, 12
_MOST_WORK = 300_000  # for the first reason, and as much again for the rest


class Unranked(OutOfTime):
    """The search found a minimal sufficient set, but could not show that it is the cheapest."""

    def __init__(self, sufficient: Selectors) -> None:
        self.sufficient = sufficient


def _as_bits(literals: Selectors) -> int:
    return sum(1 << literal for literal in literals)


def in_units(cost: float) -> int:
    return round(cost * 1e9)


def prices(costs: Costs, fewest_first: bool) -> dict[int, int]:
    """Cheapest first, in whole numbers in which no two sets cost the same. Of equals, earlier ones are cheaper."""
    units = list(map(in_units, costs.values()))
    for_size = (sum(units) + 1) * fewest_first
    priced = [(((for_size + units[place]) << len(costs)) + (1 << place), seen) for place, seen in enumerate(costs)]
    return {observation: price for price, observation in sorted(priced)}


class Shortest:
    """Over one theory. Observations are consistent, entail the goal, and cost more the less they are believed."""

    def __init__(self, theory: Theory) -> None:
        self._theory = theory
        self._counterexamples: deque[int] = deque(maxlen=_MOST_COUNTEREXAMPLES)  # a bit for each literal that holds
        self._remembered: LRUCache[object, list[Selectors]] = LRUCache(_MOST_REMEMBERED)

    def _kept(self, key: object, find: Callable[[], list[Selectors]]) -> list[Selectors]:
        if key not in self._remembered:
            self._remembered[key] = find()
        return self._remembered[key]

    def sufficient_sets(self, costs: Mapping[int, int], goal: int, deadline: Deadline) -> Iterator[Selectors]:
        """The minimal sets of these observations that entail the goal, cheapest first. `costs` are `prices`.

        With few concepts, many images are read alike. From the second of those on, a few sets need only be sorted.
        """
        key, every = ("minimal", frozenset(costs), goal), None
        if key in self._remembered:
            with suppress(OutOfTime):
                search = self._searched(costs, goal, deadline)
                every = self._kept((key, "listed"), lambda: list(islice(search, _MOST_SORTED + 1)))
        elif len(costs) <= _FEW_OBSERVATIONS:
            self._remembered[key] = []
        if every is None or len(every) > _MOST_SORTED:
            return self._searched(costs, goal, deadline)
        return iter(sorted(every, key=lambda sufficient: sum(map(costs.__getitem__, sufficient))))

    def _lacking(self, candidate: Selectors, among: Selectors, denial: int, deadline: Deadline) -> Selectors | None:
        """Observations of which every sufficient set has one, and the candidate has none. None if it suffices."""
        if not (outcome := self._theory.test(candidate | {denial}, deadline)).satisfiable:
            return None
        example = self._theory.grown(outcome.selectors, among | {denial}, deadline)
        self._counterexamples.append(_as_bits(example))
        return among - example

    def _searched(self, costs: Mapping[int, int], goal: int, deadline: Deadline) -> Iterator[Selectors]:
        among, denial = frozenset(costs), self._theory.opposite(goal)
        literals, ascending = list(costs), list(costs.values())
        bits = {literal: 1 << place for place, literal in enumerate(literals)}
        observed, denied = _as_bits(among), 1 << denial
        differing = {observed & ~example for example in self._counterexamples if example & denied}
        disagreements = [sum(map(bits.__getitem__, members(observations))) for observations in differing]
        sufficient, spend = list[int](), allowance(_MOST_WORK, deadline)
        try:
            while found := HittingSets(ascending, 1, spend, sufficient).meeting(disagreements):
                candidate = frozenset(map(literals.__getitem__, members(found[0])))
                if (lacking := self._lacking(candidate, among, denial, deadline)) is not None:
                    disagreements.append(sum(map(bits.__getitem__, lacking)))
                    continue
                spend = spend if sufficient else allowance(_MOST_WORK, deadline)
                sufficient += found
                yield candidate
        except OutOfTime:
            if not sufficient:
                if not self._theory.entails(among, goal, deadline):
                    return
                yield self._by_shares(costs, goal, deadline)
            raise  # the next reason may rule out 200 classes one by one, and is not worth the whole time limit

    def _by_shares(self, costs: Mapping[int, int], goal: int, deadline: Deadline) -> Selectors:
        """The cheapest sufficient set, with no search. It raises `Unranked` if a cheaper one might exist.

        Each counterexample pays one share off the price of all that it disagrees with, until those paid off suffice.
        No sufficient set can cost less than the shares together.
        """
        theory, among, denial = self._theory, frozenset(costs), self._theory.opposite(goal)
        owing, paid, least = dict(costs), list[int](), 0
        while (lacking := self._lacking(frozenset(paid), among, denial, deadline)) is not None:
            paid.append(cheapest := min(lacking, key=owing.__getitem__))
            least += (share := owing[cheapest])
            owing |= {observation: owing[observation] - share for observation in lacking}

        def minimal(ordered: Sequence[int]) -> Selectors:
            return shrink(
                frozenset(ordered), lambda part: theory.test(part | {denial}, deadline).core, deadline, ordered
            )

        def price(observations: Selectors) -> int:
            return sum(map(costs.__getitem__, observations))

        if price(found := minimal(paid)) == least:
            return found
        direct = theory.first_justification(among, goal, deadline)  # it rules out no other class unless it must
        raise Unranked(min(found, minimal([seen for seen in costs if seen in direct]), key=price))

    def proof(self, sufficient: Selectors, goal: int, deadline: Deadline) -> Selectors:
        """A justification for a minimal sufficient set. Where there are only a few short ones, it is the shortest."""
        theory = self._theory

        def find() -> list[Selectors]:
            first = theory.first_justification(sufficient, goal, deadline)
            if theory.is_large or not 1 < len(first - sufficient) <= _LONGEST_COMPARED_PROOF - len(sufficient):
                return [first]
            others = theory.justifications(sufficient, goal, deadline, assuming=bool(first & theory.assumed))
            if len(proofs := list(islice(others, _MOST_COMPARED_PROOFS + 1))) > _MOST_COMPARED_PROOFS:
                return [first]
            return [min(proofs, key=lambda proof: (len(proof), theory.axiom_texts(proof)))]

        return self._kept((sufficient, goal), find)[0]

    def _any(self, among: Selectors, goal: int, wanted: int, most: int | None, deadline: Deadline) -> list[Selectors]:
        """Any `wanted` justifications that have at most `most` observations, or all if there are fewer."""
        search = self._theory.justifications(among, goal, deadline, most)
        return self._kept((among, goal, wanted, most), lambda: list(islice(search, wanted)))

    def _listed(
        self, among: Selectors, goal: int, wanted: int, most: int | None, deadline: Deadline
    ) -> list[Selectors]:
        """As `_any`, but always the same ones. Without `most`, `among` is a minimal sufficient set."""
        theory = self._theory

        def find() -> list[Selectors]:
            if theory.is_large:  # its justifications come in a fixed order, and may not be known to be all
                derived = []
                with suppress(Unfinished):
                    for justification in islice(theory.justifications(among, goal, deadline, most), wanted):
                        derived.append(justification)
                return derived
            varied, used = dict[Selectors, None](), Counter[int]()
            for _ in range(2 * wanted if most is None and wanted <= _MOST_VARIED else 0):
                varied[justification := theory.first_justification(among, goal, deadline, used)] = None
                used.update(justification)
                if len(varied) == wanted:
                    return list(varied)
            if len(every := self._any(among, goal, wanted + 1, most, deadline)) <= wanted:
                return every
            return list(islice(theory.justifications_afresh(among, goal, deadline, most), wanted))

        return self._kept(("fixed", among, goal, wanted, most), find)

    def has_more(self, given: Sequence[Selectors], among: Selectors, goal: int, deadline: Deadline) -> bool:
        """Whether these observations give any other justification."""
        cited = [justification & among for justification in given]
        if all(cited) and self._theory.entails(among.difference(map(min, cited)), goal, deadline):
            return True
        return len(self._any(among, goal, len(given) + 1, None, deadline)) > len(given)

    def _ascending(self, costs: Costs, goal: int, wanted: int, deadline: Deadline) -> Iterator[Selectors]:
        """At least the first `wanted`, by their number of observations. At each number, minimal sets come first."""
        axioms, among = self._theory.axiom_selectors, frozenset(costs)
        sufficient = self.sufficient_sets(prices(costs, True), goal, deadline)
        upcoming, given = next(sufficient, None), list[Selectors]()
        for size in () if upcoming is None else count(len(upcoming)):
            minimal = []
            while upcoming is not None and len(upcoming) == size:
                minimal.append(upcoming)
                given.append(self.proof(upcoming, goal, deadline))
                yield given[-1]
                upcoming = next(sufficient, None)
            # Other axioms can make other justifications, of the same observations or of more.
            scopes = (
                [(observations, None) for observations in minimal] if len(minimal) == len(given) else [(among, size)]
            )
            for scope, most in scopes:
                others = set(self._listed(scope, goal, wanted, most, deadline)).difference(given)
                for other in sorted(
                    others, key=lambda proof: (fsum(map(costs.__getitem__, proof - axioms)), sorted(proof))
                ):
                    given.append(other)
                    yield other
            if upcoming is None and not self.has_more(given, among, goal, deadline):
                return

    def _cheapest(self, costs: Costs, goal: int, wanted: int, deadline: Deadline) -> Iterator[Selectors]:
        """A proof for each minimal set. Only where those are too few do other proofs follow, with repeats."""
        minimal = self.sufficient_sets(prices(costs, False), goal, deadline)
        proofs = (self.proof(sufficient, goal, deadline) for sufficient in minimal)
        return chain(proofs, self._ascending(costs, goal, wanted, deadline))

    def best(
        self,
        costs: Costs,
        preferred: Sequence[Selectors],
        fewest_first: bool,
        goal: int,
        wanted: int,
        deadline: Deadline,
    ) -> Iterator[Selectors]:
        """The `wanted` shortest or cheapest justifications. Those within each of the `preferred` sets come first."""
        among, given = frozenset(costs), set()
        whole = self._remembered.get((among, goal, wanted + 1, None))
        if whole is not None and len(whole) <= wanted:
            yield from whole
            return
        for scope in dict.fromkeys([*preferred, among]):
            within = {literal: cost for literal, cost in costs.items() if literal in scope}
            try:
                for justification in (self._ascending if fewest_first else self._cheapest)(
                    within, goal, wanted, deadline
                ):
                    if justification not in given:
                        given.add(justification)
                        yield justification
                    if len(given) == wanted:
                        return
            except Unranked as found:
                if not given:
                    yield self.proof(found.sufficient, goal, deadline)
                raise
