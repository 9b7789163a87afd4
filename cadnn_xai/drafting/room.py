"""Keep a class that has no rule possible. If the other classes' rules met every image, none could be in it."""

from collections.abc import Sequence
from itertools import chain, combinations, product

from pysat.formula import IDPool
from pysat.solvers import Solver

from ..logic.checklists import Checklist
from ..logic.rule_learning import Condition
from .columns import AttributeColumn
from .examples import LabelledRows
from .learning import Tested


def _ways(tested: Tested) -> list[list[Condition]]:
    """The sets of plain conditions that are enough for the rule."""
    _, conditions, _, checklists = tested.rule
    parts = [checklists[name].ways() if name in checklists else [((name, holds),)] for name, holds in conditions]
    return [list(chain(*way)) for way in product(*parts)]


def _covering(rules: Sequence[Tested], columns: Sequence[AttributeColumn]) -> list[Tested]:
    """Some of the rules, one of which any image must meet. Empty if an image can meet none."""
    number = IDPool(len(rules) + 1).id
    with Solver() as solver:
        for selector, rule in enumerate(rules, 1):
            for way in _ways(rule):
                solver.add_clause([-selector, *(-number(name) if holds else number(name) for name, holds in way)])
        for column in (column for column in columns if column.exclusive):
            solver.append_formula([-number(one), -number(other)] for one, other in combinations(column.rows, 2))
        return [] if solver.solve(range(1, len(rules) + 1)) else [rules[selector - 1] for selector in solver.get_core()]


def lacked_by(rows: int, columns: Sequence[AttributeColumn]) -> AttributeColumn | None:
    """A column that is blank in all of these rows, and that has some value in every row where it is not."""
    return next((c for c in columns if rows and len(c.rows) > 1 and not c.known & rows and not c.with_none()), None)


def with_room(
    rules: Sequence[Tested], columns: Sequence[AttributeColumn], examples: LabelledRows, lacked: AttributeColumn | None
) -> tuple[list[Tested], list[str]]:
    """The rules, so changed that some image can meet none, and the classes whose rules were changed.

    The rule that rests most on what is absent goes or, if there is a `lacked` column, asks for some value of it.
    """
    rules, changed, guard = list(rules), [], f"any {lacked.heading}" if lacked else ""
    while covering := _covering(rules, columns):
        emptiest = min(covering, key=lambda rule: min(sum(holds for _, holds in way) for way in _ways(rule)))
        rule, place = emptiest.rule, rules.index(emptiest)
        changed.append(rule.name)
        if lacked and guard not in rule.checklists:
            any_value = Checklist(1, tuple((name, True) for name in lacked.rows))
            conditions, rows = (*rule.conditions, (guard, True)), any_value.rows(examples.meeting)
            checklists = {**rule.checklists, guard: any_value}
            guarded = rule._replace(conditions=conditions, rows=rule.rows & rows, checklists=checklists)
            rules[place] = Tested(guarded, emptiest.held_out & rows)
        else:
            del rules[place]
    return rules, list(dict.fromkeys(changed))
