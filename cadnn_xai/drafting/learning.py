"""Learn each class's rules, choose between short rules and a checklist, and test them on rows that they never saw."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from ..io.progress import track
from ..logic.checklists import Checklist, learn_checklists
from ..logic.propagation import union
from ..logic.rule_learning import COST_OF_AN_EXCEPTION, LEAST_PRECISION, Conditions, learn_rules, rows_meeting
from .examples import LabelledRows
from .wording import checklist_names

# A checklist and its opposite decide every row, the hard ones too, so they cannot be as precise as a short rule.
LEAST_PRECISION_OF_A_PAIR = 2 / 3
_COST_OF_A_WRONG_CLASS = 0.25
# Short rules are easier to read, so a checklist must gain this share of the rows, and this many.
_LEAST_GAIN, _FEWEST_GAINED = 0.01, 2
_LEAST_LIKENESS = 0.5


class LearntRule(NamedTuple):
    """A rule for the class `name`, and all the rows that meet it. A condition may name one of `checklists`."""

    name: str
    conditions: Conditions
    rows: int
    checklists: Mapping[str, Checklist] = {}


class Tested(NamedTuple):
    """`held_out` has the rows that met the rule as it was learnt without them."""

    rule: LearntRule
    held_out: int


# From the rows to learn from, to rules.
Learner = Callable[[int], list[LearntRule]]


def _likeness(one: int, other: int) -> float:
    return (one & other).bit_count() / max((one | other).bit_count(), 1)


class Learning:
    """Rules are learnt from all the labelled rows, and again without each fold in turn."""

    def __init__(self, examples: LabelledRows) -> None:
        self._examples, self._folds = examples, examples.folds()
        self._least = cache(examples.least_support)

    def _stands(self, name: str, rows: int, length: int, among: int, precision: float) -> bool:
        examples = self._examples
        is_precise = (rows & among & examples.classes[name]).bit_count() >= precision * (rows & among).bit_count()
        return is_precise and examples.bear_out(name, rows, length, among, self._least(among)[name])

    def _sides(self, name: str, among: int) -> tuple[int, int]:
        return among & self._examples.classes[name], among & ~self._examples.classes[name]

    def _short_rules(self, name: str, among: int) -> list[LearntRule]:
        rows_of = partial(rows_meeting, self._examples.meeting)

        def stands(conditions: Conditions) -> bool:
            return self._stands(name, rows_of(conditions), len(conditions), among, LEAST_PRECISION)

        rules = learn_rules(self._examples.offered, *self._sides(name, among), stands)
        return [LearntRule(name, rule.conditions, rows_of(rule.conditions)) for rule in rules]

    def _as_rules(self, checklist: Checklist, names: Sequence[str]) -> list[LearntRule]:
        rules, titles = [], checklist_names(checklist, names[0])
        for name, side, title in zip(names, (checklist, checklist.opposite()), titles, strict=False):
            rule = LearntRule(name, side.signs, side.rows(self._examples.meeting))
            rules.append(
                rule._replace(conditions=((title, True),), checklists={title: side}) if side.signs[1:] else rule
            )
        return rules

    def _checklists(self, names: Sequence[str], among: int) -> list[LearntRule]:
        """One for the first class, and its opposite for any second.

        In a fold it need not stand. One that just failed to would cost a whole fold, and so settle the choice.
        """
        cost, precision = (1, LEAST_PRECISION_OF_A_PAIR) if names[1:] else (COST_OF_AN_EXCEPTION, LEAST_PRECISION)
        options = learn_checklists(self._examples.offered, *self._sides(names[0], among), cost)
        for checklist in options:
            rules = self._as_rules(checklist, names)
            if all(self._stands(rule.name, rule.rows, len(checklist.signs), among, precision) for rule in rules):
                return rules
        return self._as_rules(options[0], names) if options and among != self._examples.labelled else []

    def _in_folds(self, learner: Learner) -> list[tuple[int, list[LearntRule]]]:
        return [(held, learner(self._examples.labelled & ~held)) for held in self._folds]

    def _tested(self, learner: Learner) -> list[Tested]:
        """In each fold, a rule is represented by the one most like it on the rows that both were learnt from."""
        labelled, tested = self._examples.labelled, []
        for rule in learner(labelled):
            held_out = 0
            for held, others in self._in_folds(learner):
                seen = labelled & ~held
                alike = [(_likeness(o.rows & seen, rule.rows & seen), o.rows) for o in others if o.name == rule.name]
                likeness, rows = max(alike, key=lambda pair: pair[0], default=(0, 0))
                held_out |= rows & held if likeness >= _LEAST_LIKENESS else 0
            tested.append(Tested(rule, held_out))
        return tested

    def _worth(self, learners: Sequence[Learner], cost: float) -> float:
        """The held-out rows that get their class, less `cost` for each that gets another."""
        right = wrong = 0
        for held, rules in (fold for learner in learners for fold in self._in_folds(learner)):
            for rule in rules:
                inside, outside = self._sides(rule.name, held & rule.rows)
                right, wrong = right | inside, wrong | outside
        return (right & ~wrong).bit_count() - cost * wrong.bit_count()

    def _best(self, names: Sequence[str]) -> list[Tested]:
        """The short rules of one class or two, unless a checklist does better on held-out rows."""
        short = [cache(partial(self._short_rules, name)) for name in names]
        counting = cache(partial(self._checklists, names))
        cost = _COST_OF_A_WRONG_CLASS if names[1:] else COST_OF_AN_EXCEPTION
        most = (union(self._folds) & union([self._examples.classes[name] for name in names])).bit_count()
        needed = self._worth(short, cost) + max(_LEAST_GAIN * most, _FEWEST_GAINED)
        if needed <= most and self._worth([counting], cost) >= needed and (rules := self._tested(counting)):
            return rules
        return [rule for learner in short for rule in self._tested(learner)]

    def rules(self, names: Sequence[str]) -> list[Tested]:
        """Where just two exclusive classes are large enough for rules, one checklist can tell them apart."""
        examples = self._examples
        sizes = {name: examples.count(rows) for name, rows in examples.classes.items()}
        large = [name for name, least in self._least(examples.labelled).items() if sizes[name] >= least]
        if examples.exclusive and len(large) == 2 and set(large) <= set(names):
            return self._best(sorted(large, key=sizes.__getitem__))
        return [rule for name in track(names, "Learning rules") if name in large for rule in self._best([name])]

    def given(self, name: str, conditions: Conditions) -> list[Tested]:
        """A rule that needed no search, if enough rows bear it out."""
        rule = LearntRule(name, conditions, rows_meeting(self._examples.meeting, conditions))

        def learner(among: int) -> list[LearntRule]:
            inside, outside = self._sides(name, among & rule.rows)
            is_precise = inside.bit_count() >= LEAST_PRECISION * (inside | outside).bit_count()
            return [rule] if is_precise and self._examples.count(inside) >= self._least(among)[name] else []

        return self._tested(learner)
