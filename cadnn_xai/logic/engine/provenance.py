"""Work backward through a finished chase, to the steps by which its facts can be derived."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from .chase import ANY_PARENT, IMAGE, Chase, members
from .rules import ALWAYS, ANYTHING, CLASH, PARENT

# (atom, element), or (role, source, target).
Fact = tuple[int, ...]
GOAL: Fact = (CLASH, IMAGE)


class Inference(NamedTuple):
    """`pick` names the choice that it made, and `family` has the (child, parent) that it went between."""

    selector: int
    premises: tuple[Fact, ...] = ()
    exact: bool = True
    pick: tuple[Hashable, ...] | None = None
    family: tuple[int, int] | None = None


def steps_to(chase: Chase, fact: Fact) -> Iterator[Inference]:
    """Every last step whose premises hold. Those that are not exact are left out if the chase took none."""
    for step in _to_link(chase, *fact) if len(fact) == 3 else _to_atom(chase, *fact):
        if step.selector in chase.rules.stronger:
            yield step._replace(exact=False)
        elif step.exact or chase.workarounds:
            yield step


def _to_atom(chase: Chase, atom: int, element: int) -> Iterator[Inference]:
    rules, bit, having = chase.rules, 1 << element, chase.having
    if atom in (ANYTHING, PARENT) or (element != IMAGE and atom == rules.demands[chase.paths[element][0]].filler):
        yield Inference(ALWAYS)
        return
    if element == IMAGE:
        yield from (Inference(literal) for literal in rules.started_by.get(atom, ()) if literal in chase.selectors)
    for selector, body, _, exact in rules.into.get(atom, ()):
        if having.get(body[0], 0) & having.get(body[-1], 0) & bit and selector in chase.active:
            yield Inference(selector, tuple((premise, element) for premise in body), exact)
    for index, (selector, condition, heads) in chase.choices:
        if atom in heads and chase.has(condition, element):
            if (chosen := chase.chosen.get((index, element))) == atom:
                yield Inference(selector, ((condition, element),), False, chase.pick(index, element))
            elif chosen is None and atom == next(head for head in heads if chase.has(head, element)):
                yield Inference(selector, ((condition, element),), False)  # with fewer axioms it would have been chosen
    if atom in rules.sightings:
        _, role, filler = rules.sightings[atom]
        for other in members(having[filler]):
            if chase.is_linked(role, element, other):
                yield Inference(ALWAYS, ((role, element, other), (filler, other)))
    for other in members(having[CLASH]) if atom == CLASH else ():
        if chase.is_child(other, element):
            yield Inference(ALWAYS, ((chase.paths[other][0], element), (CLASH, other)), family=(other, element))


def _to_link(chase: Chase, role: int, source: int, target: int) -> Iterator[Inference]:
    rules, upper, lower = chase.rules, chase.paths[source][0], chase.paths[target][0]
    if chase.is_child(target, source) and rules.demands[lower].role == role:
        yield Inference(ALWAYS, ((lower, source),), family=(target, source))
    if source > ANY_PARENT and rules.demands[upper].role == role ^ 1:
        if target == ANY_PARENT:
            yield Inference(ALWAYS)
        elif chase.is_child(source, target):  # the source is shared, and this may not be the parent that matters
            yield Inference(ALWAYS, ((upper, target),), False, family=(source, target))
    for loop, loop_role in rules.loops.items() if source == target else ():
        if loop_role | 1 == role | 1 and chase.has(loop, source):
            yield Inference(ALWAYS, ((loop, source),))
    for selector, (first, *rest), _, _ in rules.chains_into.get(role, ()):
        if selector not in chase.active:
            continue
        if not rest and chase.is_linked(first, source, target):
            yield Inference(selector, ((first, source, target),))
        for middle in members(chase.links[rest[0]].get(target, 0)) if rest else ():
            if chase.is_linked(first, source, middle):
                yield Inference(selector, ((first, source, middle), (rest[0], middle, target)))


def _time_of(chase: Chase, fact: Fact) -> int:
    additions = chase.history[fact[0] if len(fact) == 2 else (fact[0], fact[2])]
    return next(time for time, elements in additions if elements >> fact[1] & 1)


def one_derivation(chase: Chase) -> list[Inference]:
    """Of the clash. Each step's premises were found before its fact was, so the steps go round no circle."""
    steps, waiting, seen = [], [GOAL], {GOAL}
    while waiting:
        time = _time_of(chase, fact := waiting.pop())
        earlier = (
            step for step in steps_to(chase, fact) if all(_time_of(chase, premise) < time for premise in step.premises)
        )
        steps.append(step := min(earlier, key=lambda option: (not option.exact, len(option.premises))))
        waiting += [premise for premise in step.premises if premise not in seen]
        seen.update(step.premises)
    return steps
