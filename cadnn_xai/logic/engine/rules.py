"""Axioms as rules about one element and its neighbours, for the chase.

An atom is a number that stands for a fact about an element: it is in a class, it must meet an expression, or it has
been seen to meet one. A role is a number too, and its inverse is that number with the last bit flipped.

What rules cannot say is replaced by something stronger, and marked as not exact. So a model of the rules is always a
model of the axioms, while a clash is a real one only if it needs exact rules alone.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..graphs import reachable
from ..terms import BOTTOM, TOP, Term, atoms, negate

CLASH, ANYTHING, PARENT = range(3)
ALWAYS = 0  # the selector of rules that only say what an atom means


class HornRule(NamedTuple):
    selector: int
    body: tuple[int, ...]
    head: int
    exact: bool = True


class Choice(NamedTuple):
    selector: int
    body: int
    heads: tuple[int, ...]


class AtLeast(NamedTuple):
    """At least `least` elements that are reached by `role`, and have the atom `filler`."""

    least: int
    role: int
    filler: int


def _is_positive(term: Term) -> bool:
    """Whether it stays true as more facts are added, so that rules can see it."""
    if term[0] in ("and", "or"):
        return all(map(_is_positive, term[1]))
    return _is_positive(term[3]) if term[0] == "min" else term[0] != "not" or term == BOTTOM


def _options(term: Term) -> list[Term]:
    match term:
        case ("or", parts):
            return [option for part in parts for option in _options(part)]
        case ("not", ("and", parts)):
            return [option for part in parts for option in _options(negate(part))]
    return [term]


def is_horn(term: Term) -> bool:
    """Whether a statement, or an expression that must be met, needs no choice, no counting and no data value."""
    match term:
        case ("always" | "here", inner):
            return is_horn(inner)
        case ("disjoint", parts):
            return is_horn(negate(("or", parts))) and all(map(_is_positive, parts))
        case ("chain" | "apart", _, _):
            return True
    if any(part[0] in ("values", "one") or (part[0] == "min" and part[1] > 1) for part in atoms(term, nested=True)):
        return False
    match [option for option in _options(term) if not _is_positive(negate(option))]:
        case [("and", parts)]:
            return all(map(is_horn, parts))
        case [("not", ("or", parts))]:
            return all(is_horn(negate(part)) for part in parts)
        case [("min", _, _, filler)]:
            return is_horn(filler)
        case [("not", ("min", _, _, filler))]:
            return is_horn(negate(filler))
        case options:
            return len(options) <= 1


class RuleSet:
    """For statements that name no individual. Those of the `stronger` selectors say more than their axioms do."""

    def __init__(self, statements: Mapping[int, Sequence[Term]], stronger: frozenset[int]) -> None:
        self.stronger = stronger
        self.after_one: dict[int, list[HornRule]] = defaultdict(list)
        self.after_two: dict[int, dict[int, list[HornRule]]] = defaultdict(dict)
        self.into: dict[int, list[HornRule]] = defaultdict(list)
        self.choices: list[Choice] = []
        self.starts: dict[int, int] = {}
        self.demands: dict[int, AtLeast] = {}
        self.sightings: dict[int, AtLeast] = {}
        self.loops: dict[int, int] = {}
        self.chains: list[HornRule] = []
        self._atoms: dict[object, int] = {BOTTOM: CLASH, TOP: ANYTHING, "parent": PARENT}
        self._roles: dict[object, int] = {}
        every = [(selector, statement) for selector, terms in statements.items() for statement in terms]
        for selector, statement in every:
            if statement[0] == "chain":
                self._chain(selector, list(map(self._role, statement[1])), self._role(statement[2]))
        self._composite = reachable(
            (rule.head for rule in self.chains if rule.body[1:]),
            lambda role: (rule.head for rule in self.chains if rule.body[0] == role),
        )
        for selector, statement in every:
            self._state(selector, statement)
        self._index()

    def atom_of(self, term: Term) -> int | None:
        """The atom that an element has whenever it meets the expression, if the rules look for that."""
        return self._atoms.get(term if term[0] == "class" else ("seen", term))

    def _role(self, role: Term) -> int:
        return int(2 * self._roles.setdefault(role[0], len(self._roles)) + role[1])

    def _chain(self, selector: int, roles: list[int], role: int) -> None:
        if roles[2:]:
            first = self._role((tuple(roles[:-1]), False))
            self._chain(ALWAYS, roles[:-1], first)
            roles = [first, roles[-1]]
        self.chains += [
            HornRule(selector, tuple(roles), role),
            HornRule(selector, tuple(r ^ 1 for r in roles[::-1]), role ^ 1),
        ]

    def _index(self) -> None:
        self.watching: dict[int, list[int]] = defaultdict(list)
        self.along: dict[int, list[int]] = defaultdict(list)
        for atom, sighting in self.sightings.items():
            self.watching[sighting.filler].append(atom)
            self.along[sighting.role].append(atom)
        # The head from which least follows is the least likely to clash.
        self.choices = [choice._replace(heads=tuple(sorted(choice.heads, key=self._uses))) for choice in self.choices]
        self.counts = [atom for atom, sighting in self.sightings.items() if sighting.least > 1]
        for rule in self.chains if self.loops else ():
            if not rule.body[1:]:
                self._add(rule.selector, [self._loop(rule.body[0])], self._loop(rule.head))
        self.chains_into: dict[int, list[HornRule]] = defaultdict(list)
        for rule in self.chains:
            self.chains_into[rule.head].append(rule)
        self.watched_roles = reachable(
            self.along, lambda head: (role for rule in self.chains_into.get(head, ()) for role in rule.body)
        )
        self.chains = [rule for rule in self.chains if rule.head in self.watched_roles]
        self.names = list(self._atoms)
        self.started_by: dict[int, list[int]] = defaultdict(list)
        for selector, atom in self.starts.items():
            self.started_by[atom].append(selector)

    def _uses(self, atom: int) -> int:
        return sum(len(users.get(atom, ())) for users in (self.after_one, self.after_two, self.watching))

    def _atom(self, key: object) -> int:
        return self._atoms.setdefault(key, len(self._atoms))

    def _loop(self, role: int) -> int:
        self.loops[atom := self._atom(("loop", role | 1))] = role
        return atom

    def _add(self, selector: int, body: Sequence[int], head: int, exact: bool = True) -> None:
        body = sorted(set(body) - {ANYTHING}) or [ANYTHING]
        if CLASH in body or head in (ANYTHING, *body):
            return
        if body[2:]:
            body = [self._all(body[:-1]), body[-1]]
        self.into[head].append(rule := HornRule(selector, tuple(body), head, exact))
        if body[1:]:
            for one, other in (body, body[::-1]):
                self.after_two[one].setdefault(other, []).append(rule)
        else:
            self.after_one[body[0]].append(rule)

    def _all(self, body: Sequence[int]) -> int:
        if len(body) <= 1 or CLASH in body:
            return min(body, default=ANYTHING)
        if (key := frozenset(body)) not in self._atoms:
            self._add(ALWAYS, body, self._atom(key))
        return self._atoms[key]

    def _sighting(self, least: int, role: int, filler: int) -> int:
        if filler == CLASH:
            return CLASH
        if (key := AtLeast(least, role, filler)) not in self._atoms:
            self.sightings[self._atom(key)] = key
            if least == 1 and filler == ANYTHING:  # then it does not matter which element the parent is
                self._add(ALWAYS, [self._sighting(1, role, PARENT)], self._atoms[key])
        return self._atoms[key]

    def _perhaps(self, atom: int) -> int:
        if (key := ("perhaps", atom)) not in self._atoms:
            self._add(ALWAYS, [atom], self._atom(key), exact=False)
        return self._atoms[key]

    def _seen(self, term: Term) -> int:
        """An atom that holds wherever this positive expression does. CLASH stands for one that never can."""
        if term[0] == "class" or term in (TOP, BOTTOM):
            return self._atom(term)
        if (key := ("seen", term)) in self._atoms:
            return self._atoms[key]
        match term:
            case ("and", parts):
                atom = self._all(list(map(self._seen, parts)))
            case ("or", parts):
                atom = self._atom(key)
                for part in parts:
                    self._add(ALWAYS, [self._seen(part)], atom)
            case ("min" | "values", 0, _, _):
                atom = ANYTHING
            case ("min", least, link, filler):
                role, inner = self._role(link), self._seen(filler)
                is_countable = least == 1 or role not in self._composite
                atom = self._sighting(least if is_countable else 1, role, inner)
                atom = atom if least == 1 else self._perhaps(atom)
            case ("self", link):
                role = self._role(link)
                is_simple = role not in self._composite
                atom = self._loop(role) if is_simple else self._perhaps(self._sighting(1, role, ANYTHING))
            case _:  # the chase gives no element a data value
                atom = CLASH
        self._atoms[key] = atom
        return atom

    def _must(self, term: Term) -> int:
        """An atom that makes an element meet the expression."""
        if term[0] == "class" or term in (TOP, BOTTOM):
            return self._atom(term)
        if term[0] == "self":
            return self._loop(self._role(term[1]))
        if (key := ("must", term)) not in self._atoms:
            atom = self._atom(key)
            if term[0] == "min" and term[1]:
                self.demands[atom] = AtLeast(term[1], self._role(term[2]), self._must(term[3]))
            else:
                self._require(ALWAYS, [atom], term)
        return self._atoms[key]

    def _require(self, selector: int, body: list[int], term: Term) -> None:
        options = _options(term)
        body = [*body, *(self._seen(negate(option)) for option in options if _is_positive(negate(option)))]
        options = [option for option in options if not _is_positive(negate(option))]
        match options:
            case []:
                self._add(selector, body, CLASH)
            case [("min" | "values", 0, _, _)]:
                pass
            case [("and", parts)]:
                for part in parts:
                    self._require(selector, body, part)
            case [("not", ("or", parts))]:
                for part in parts:
                    self._require(selector, body, negate(part))
            case [("not", ("min", 1, link, filler))]:
                reached = self._sighting(1, self._role(link) ^ 1, self._all(body))
                self._require(selector, [reached], negate(filler))
            case [("not", ("min", least, link, _))]:
                self._add(selector, [*body, self._seen(("min", least, link, TOP))], CLASH, exact=False)
            case [("values", *_)]:
                self._add(selector, body, CLASH, exact=False)
            case [option]:
                self._add(selector, body, self._must(option))
            case _ if CLASH not in body:
                self.choices.append(Choice(selector, self._all(body), tuple(map(self._must, options))))

    def _apart(self, selector: int, parts: Sequence[Term]) -> None:
        """Halving keeps the rules few."""
        if len(parts) > 1:
            halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
            self._require(
                selector, [], negate(("and", tuple(("or", half) if half[1:] else half[0] for half in halves)))
            )
            for half in halves:
                self._apart(selector, half)

    def _state(self, selector: int, statement: Term) -> None:
        match statement:
            case ("here", term):
                self.starts[selector] = self._must(term)
            case ("always", term):
                self._require(selector, [], term)
            case ("disjoint", parts):
                self._apart(selector, parts)
            case ("apart", *links):
                roles = list(map(self._role, links))
                if self._composite.intersection(roles):
                    self._add(selector, [self._sighting(1, role, ANYTHING) for role in roles], CLASH, exact=False)
                    return
                self._add(selector, list(map(self._loop, roles)), CLASH)
                for flip in (0, 1):
                    self._add(selector, [self._sighting(1, role ^ flip, PARENT) for role in roles], CLASH)
