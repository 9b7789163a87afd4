"""Answer from the chase: whether selectors can hold, and the minimal sets of them from which a clash is derived.

Each fact is labelled with the minimal sets that derive it, smallest first, as in de Kleer's ATMS. Unlike a hitting-set
walk, this does not pay for each way of breaking all the sets that it has found.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..deadline import Deadline, OutOfTime
from ..terms import Term
from .chase import IMAGE, Chase, Workarounds, members
from .encoding import Satisfiability, Selectors
from .provenance import GOAL, Fact, Inference, one_derivation, steps_to
from .rules import ALWAYS, RuleSet

_INEXACT = 1  # the lowest bit of a label
_MOST_RETRIES = 60
_MOST_WORK, _WORK_A_COMPARISON, _MOST_STEPS = 150_000, 0.02, 15_000


class Unfinished(OutOfTime):
    """There may be more sets than were given, and going on would not be worth the time."""


class Labelling:
    """Minimises the `counted` selectors. While it `covers`, each set of them that clashes includes one of its own."""

    def __init__(self, chase: Chase, counted: Selectors, deadline: Deadline) -> None:
        self.covers = chase.workarounds is not None
        self._deadline, self._work = deadline, 0.0
        steps: list[tuple[Fact, Inference]] = []
        self._users: dict[Fact, list[tuple[Fact, int, Fact | None]]] = defaultdict(list)
        self._given: list[tuple[Fact, int]] = []
        self._settled: list[int] = []
        waiting, seen = [GOAL], {GOAL}
        while waiting:
            for step in steps_to(chase, fact := waiting.pop()):
                self._spend(_MOST_WORK / _MOST_STEPS if self.covers else 1)
                steps.append((fact, step))
                waiting += [premise for premise in step.premises if premise not in seen]
                seen.update(step.premises)
        # In the selectors' order, so that sets of one size come in the same order however the chase ran.
        used = sorted({step.selector for _, step in steps} & counted)
        self._bits = {selector: 1 << place for place, selector in enumerate([ALWAYS, *used])}
        for fact, (selector, premises, exact, _, _) in steps:
            label = (self._bits.get(selector, 0) if selector else 0) | (not exact)
            if not premises:
                self._given.append((fact, label))
            for place, premise in enumerate(premises):
                self._users[premise].append((fact, label, premises[1 - place] if premises[1:] else None))
        self._work = 0

    def settle(self, selectors: Selectors) -> None:
        """No later set will include these."""
        self._settled.append(sum(self._bits[selector] for selector in selectors))

    def keep_to_exact(self) -> None:
        """Give up the derivations that are not exact, and with them the claim to cover every clash."""
        self.covers = False

    def sets(self) -> Iterator[tuple[Selectors, bool]]:
        """Each with whether its derivation is exact. Only exact ones come once `covers` is false."""
        names, labels, settled = list(self._bits), defaultdict[Fact, list[int]](list), self._settled
        waiting = sorted(((label >> 1).bit_count(), label, fact) for fact, label in self._given)
        seen: set[tuple[Fact, int]] = set()
        while waiting:
            _, label, fact = heapq.heappop(waiting)
            if label & _INEXACT and not self.covers:
                continue
            known, outside = labels[fact], (~label).__and__
            self._spend(1 + _WORK_A_COMPARISON * (len(known) + len(settled)))
            if not all(map(outside, known)) or not all(map(outside, settled)):
                continue
            known.append(label)
            if fact == GOAL:
                yield frozenset(names[place] for place in members(label & ~_INEXACT)), not label & _INEXACT
                if settled[-1:] == [label]:  # it need not be compared twice, and nothing follows from the goal
                    known.pop()
                    continue
            for head, step_label, other in self._users.get(fact, ()):
                for beside in labels[other] if other else (0,):
                    self._work += 0.5
                    if (head, joined := label | step_label | beside) not in seen:
                        seen.add((head, joined))
                        heapq.heappush(waiting, ((joined >> 1).bit_count(), joined, head))

    def _spend(self, work: float) -> None:
        self._deadline.check()
        self._work += work
        if self._work > _MOST_WORK:
            raise Unfinished


class Derivations:
    """The statements of the selectors in `stronger` say more than their axioms do."""

    def __init__(self, statements: Mapping[int, Sequence[Term]], stronger: Selectors, workarounds: Workarounds) -> None:
        self._rules, self._workarounds = RuleSet(statements, stronger), workarounds
        self._last: Chase | None = None
        # By atom, the literals that hold of the image if it has the atom, and those that hold if it has not.
        self._assertions, self._denials = (defaultdict[int, list[int]](list) for _ in range(2))
        for selector in self._rules.starts:
            kind, *parts = term = statements[selector][0][1]
            if kind in ("class", "not") and (atom := self._rules.atom_of(parts[0] if kind == "not" else term)):
                (self._denials if kind == "not" else self._assertions)[atom].append(selector)
        self._all_denials = frozenset(selector for denials in self._denials.values() for selector in denials)

    def _chase(self, selectors: Selectors, deadline: Deadline) -> Chase:
        """A row's observations are tested, and then tested again beside a goal, so the last chase is carried on."""
        chase, self._last = self._last, None
        if chase and chase.selectors <= selectors and self._rules.starts.keys() >= selectors - chase.selectors:
            chase.observe(selectors - chase.selectors, deadline)
        else:
            chase = Chase(self._rules, selectors, self._workarounds, deadline)
        self._last = chase
        return chase

    def _holding(self, chase: Chase) -> Selectors:
        """The selectors that were asked for, and the literals that the model is readily seen to satisfy too."""
        atoms = [atom for atom, elements in chase.having.items() if elements & 1 << IMAGE]
        true, false = (
            [selector for atom in literals.keys() & atoms for selector in literals[atom]]
            for literals in (self._assertions, self._denials)
        )
        return chase.selectors.union(true, self._all_denials.difference(false))

    def test(self, selectors: Selectors, deadline: Deadline) -> tuple[Satisfiability, bool]:
        """An outcome, and whether it is certain. A core need not be minimal."""
        suspects: Selectors = frozenset()
        for attempt in range(_MOST_RETRIES):
            if not (chase := self._chase(selectors, deadline)).clashes:
                return Satisfiability(True, self._holding(chase)), True
            steps = one_derivation(chase)
            if not attempt and not all(step.exact for step in steps):
                exact = Chase(self._rules, selectors, None, deadline)
                steps = one_derivation(exact) if exact.clashes else steps
            core = frozenset(step.selector for step in steps) - {ALWAYS}
            if all(step.exact for step in steps):
                return Satisfiability(False, core), True
            suspects |= core
            if not self._learn(chase, steps):
                break
        return Satisfiability(False, suspects), False

    def _learn(self, chase: Chase, steps: Sequence[Inference]) -> bool:
        """Part a witness that served two parents, or else move a choice on. False if all that has been tried."""
        self._last, workarounds, parents = None, self._workarounds, defaultdict(set)
        for child, parent in (step.family for step in steps if step.family):
            parents[child].add(parent)
        shared = {
            self._rules.names[chase.paths[child][0]] for child, its_parents in parents.items() if len(its_parents) > 1
        }
        if not shared <= workarounds.unshared:
            workarounds.unshared |= shared
            return True
        for pick in dict.fromkeys(step.pick for step in steps if step.pick):
            workarounds.picks[pick] = (workarounds.picks.get(pick, 0) + 1) % (len(pick) - 1)
            if workarounds.picks[pick]:
                return True
        return False

    def labelling(self, selectors: Selectors, counted: Selectors, deadline: Deadline) -> Labelling | None:
        """None if the selectors can hold. Where the steps are too many, it is of the exact ones alone."""
        if not (chase := self._chase(selectors, deadline)).clashes:
            return None
        try:
            return Labelling(chase, counted, deadline)
        except Unfinished:
            if not (chase := Chase(self._rules, selectors, None, deadline)).clashes:
                raise
            return Labelling(chase, counted, deadline)

    def every_core(self, selectors: Selectors, deadline: Deadline) -> list[Selectors] | None:
        """All the minimal sets of these that cannot hold, smallest first. None if they are many, or are in doubt."""
        cores: list[Selectors] = []
        try:
            labelling = self.labelling(selectors, selectors, deadline)
            for core, is_exact in labelling.sets() if labelling else ():
                assert labelling is not None
                if not (is_exact and labelling.covers):
                    return None
                labelling.settle(core)
                cores.append(core)
        except Unfinished:
            return None
        return cores
