"""Build a model by applying rules until nothing new follows.

Elements that need the same kind of neighbour share one. The graph stands for the tree that unravels it, which is a
real model if there is no clash. Sets of elements are the bits of an integer, so a rule is applied to all at once.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from ..deadline import Deadline
from .encoding import Selectors
from .rules import ALWAYS, ANYTHING, CLASH, PARENT, RuleSet

IMAGE, ANY_PARENT = 0, 1
_LONGEST_PATH = 6
# By the element reached, the elements that it is reached from.
Links = dict[int, int]


@dataclass
class Workarounds:
    """How to avoid the clashes that were of the chase's own making. Atoms go by name, so any module can use them.

    `picks` has the head that a choice takes at a kind of element, and `unshared` the demands whose witnesses differ by
    their parent.
    """

    picks: dict[Hashable, int] = field(default_factory=dict)
    unshared: set[Hashable] = field(default_factory=set)


def members(bits: int) -> Iterator[int]:
    while bits:
        yield (place := bits.bit_length() - 1)
        bits ^= 1 << place


def _leading_to(links: Links, targets: int) -> int:
    leading = 0
    if targets.bit_count() * 3 > len(links):
        for target, sources in links.items():
            if targets >> target & 1:
                leading |= sources
        return leading
    while targets:
        leading |= links.get(target := targets.bit_length() - 1, 0)
        targets ^= 1 << target
    return leading


class Chase:
    """It goes on past a clash. Without `workarounds` its steps are exact, so a clash is real and a model is not.

    `history` has the elements that were added to an atom, or to a (role, target), with the time of each addition.
    """

    def __init__(
        self, rules: RuleSet, selectors: Selectors, workarounds: Workarounds | None, deadline: Deadline
    ) -> None:
        self.rules, self.workarounds, self.selectors = rules, workarounds, selectors
        self.active = (selectors if workarounds else selectors - rules.stronger) | {ALWAYS}
        self.having: dict[int, int] = {}
        self.links: dict[int, Links] = defaultdict(dict)
        self.history: dict[int | tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        self.paths: list[tuple[int, ...]] = [(ANYTHING,), (PARENT,)]  # the demands that led to each, last first
        self.parents = [0, 0]
        self.choices = [
            numbered for numbered in enumerate(rules.choices) if workarounds and numbered[1].selector in self.active
        ]
        self.chosen: dict[tuple[int, int], int] = {}
        self._chains = [rule for rule in rules.chains if rule.selector in self.active]
        self._witness: dict[tuple[int, ...], int] = {}
        self._new = {ANYTHING: 1 << IMAGE, PARENT: 1 << ANY_PARENT}
        self._new_links: dict[int, Links] = defaultdict(dict)
        self._time = 0
        self.observe(selectors, deadline)

    @property
    def clashes(self) -> bool:
        return CLASH in self.having

    def has(self, atom: int, element: int) -> bool:
        return bool(self.having.get(atom, 0) >> element & 1)

    def is_linked(self, role: int, source: int, target: int) -> bool:
        return bool(self.links[role].get(target, 0) >> source & 1)

    def is_child(self, element: int, parent: int) -> bool:
        return bool(self.parents[element] >> parent & 1)

    def pick(self, index: int, element: int) -> tuple[Hashable, ...]:
        """The name of a choice at an element: its heads, and the demand that the element was made for."""
        return tuple(self.rules.names[atom] for atom in (*self.rules.choices[index].heads, self.paths[element][0]))

    def observe(self, literals: Selectors, deadline: Deadline) -> None:
        self.selectors |= literals
        for selector in self.rules.starts.keys() & literals:
            self._give(self.rules.starts[selector], 1 << IMAGE)
        while self._new or self._new_links or self._choose():
            deadline.check()
            self._time += 1
            if self._new:
                self._apply_rules()
            else:
                self._follow_links(deadline)

    def _give(self, atom: int, elements: int) -> None:
        if elements := elements & ~self.having.get(atom, 0):
            self._new[atom] = self._new.get(atom, 0) | elements

    def _apply_rules(self) -> None:
        rules, having, active, give, any_step = self.rules, self.having, self.active, self._give, bool(self.workarounds)
        batch, self._new = self._new, {}
        for atom, elements in batch.items():
            having[atom] = having.get(atom, 0) | elements
            self.history[atom].append((self._time, elements))
        self._time += 1
        for atom, elements in batch.items():
            for selector, _, head, exact in rules.after_one.get(atom, ()):
                if selector in active and (exact or any_step):
                    give(head, elements)
            if partners := rules.after_two.get(atom):
                for other in partners.keys() & having.keys():
                    for selector, _, head, exact in partners[other] if elements & having[other] else ():
                        if selector in active and (exact or any_step):
                            give(head, elements & having[other])
            for sighting in rules.watching.get(atom, ()):
                if links := self.links[rules.sightings[sighting].role]:
                    self._look(sighting, links, elements)
            if atom in rules.demands:
                self._meet(atom, elements)
            elif atom in rules.loops:
                for element in members(elements):
                    self._link(rules.loops[atom], 1 << element, element)
                    self._link(rules.loops[atom] ^ 1, 1 << element, element)
            elif atom == CLASH:
                for element in members(elements):
                    give(CLASH, self.parents[element])

    def _link(self, role: int, sources: int, target: int) -> None:
        if role in self.rules.watched_roles and (sources := sources & ~self.links[role].get(target, 0)):
            for links in (self.links[role], self._new_links[role]):
                links[target] = links.get(target, 0) | sources
            self.history[role, target].append((self._time, sources))

    def _meet(self, demand: int, elements: int) -> None:
        if self.workarounds and self.workarounds.unshared and self.rules.names[demand] in self.workarounds.unshared:
            for element in members(elements):
                path = self.paths[element]  # a demand that recurs is met by the ancestor that met it before
                path = path[path.index(demand) :] if demand in path else (demand, *path[: _LONGEST_PATH - 1])
                self._adopt(path, 1 << element)
        else:
            self._adopt((demand,), elements)

    def _adopt(self, path: tuple[int, ...], parents: int) -> None:
        _, role, filler = self.rules.demands[path[0]]
        if (witness := self._witness.get(path)) is None:
            witness = self._witness[path] = len(self.paths)
            self.paths.append(path)
            self.parents.append(0)
            self._give(ANYTHING, 1 << witness)
            self._give(filler, 1 << witness)
            self._link(role ^ 1, 1 << witness, ANY_PARENT)
        elif self.has(CLASH, witness):
            self._give(CLASH, parents)
        self.parents[witness] |= parents
        self._link(role, parents, witness)
        for parent in members(parents) if self.workarounds and role ^ 1 in self.rules.watched_roles else ():
            self._link(role ^ 1, 1 << witness, parent)

    def _look(self, sighting: int, links: Links, fillers: int) -> None:
        least, role, filler = self.rules.sightings[sighting]
        seeing = _leading_to(links, fillers)
        if least > 1:
            seeing = sum(1 << element for element in members(seeing) if self._count(element, role, filler) >= least)
        self._give(sighting, seeing)

    def _count(self, element: int, role: int, filler: int) -> int:
        """At most how many such neighbours a copy of the element has in the tree, where it has one parent."""
        reached = [
            neighbour
            for neighbour, sources in self.links[role].items()
            if sources >> element & 1 and self.has(filler, neighbour)
        ]
        demands = sorted(self.rules.demands[self.paths[child][0]] for child in reached if self.is_child(child, element))
        count = sum({demand[1:]: demand.least for demand in demands}.values())  # `min 2` also meets `some`
        has_parent = self.is_linked(role, element, ANY_PARENT) and any(
            self.is_child(element, parent) for parent in reached
        )
        has_loop = element in reached and any(self.has(loop, element) for loop in self.rules.loops)
        return count + has_parent + has_loop

    def _follow_links(self, deadline: Deadline) -> None:
        latest, self._new_links = self._new_links, defaultdict(dict)
        for _, body, head, _ in self._chains:
            first, last = body[0], body[-1]
            self._time += 1
            if not body[1:]:
                for target, sources in latest.get(first, {}).items():
                    self._link(head, sources, target)
            elif first in latest or last in latest:
                deadline.check()
                self._join(self.links[first], latest.get(last, {}), head)
                self._join(latest.get(first, {}), self.links[last], head)
        for role, links in latest.items():
            for sighting in self.rules.along.get(role, ()):
                if fillers := self.having.get(self.rules.sightings[sighting].filler):
                    self._look(sighting, links, fillers)

    def _join(self, first: Links, last: Links, head: int) -> None:
        ends, joined, before = sum(1 << target for target in first), [], dict[int, int]()
        for target, sources in last.items() if ends else ():
            if middles := sources & ends:
                if middles not in before:
                    before[middles] = _leading_to(first, middles)
                joined.append((before[middles], target))
        self._time += 1
        for sources, target in joined:
            self._link(head, sources, target)

    def _choose(self) -> bool:
        """Count again, and then make one choice, since it may settle others. False if the model is finished."""
        for sighting in self.rules.counts if self.workarounds else ():
            _, role, filler = self.rules.sightings[sighting]
            self._look(sighting, self.links[role], self.having.get(filler, 0))
        for index, (_, body, heads) in self.choices:
            if self._new:
                break
            waiting = self.having.get(body, 0)
            for head in heads if waiting else ():
                waiting &= ~self.having.get(head, 0)
            for element in members(waiting):
                assert self.workarounds is not None
                head = self.chosen[index, element] = heads[self.workarounds.picks.get(self.pick(index, element), 0)]
                self._give(head, 1 << element)
        return bool(self._new)
