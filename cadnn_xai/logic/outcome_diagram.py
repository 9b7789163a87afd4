"""The ontology as a decision diagram: for each outcome of the classes, the values of the concepts that allow it."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from ..errors import InputError
from ..scores import Schema
from .deadline import Deadline, OutOfTime
from .engine.diagram import FALSE, TRUE, TooLarge
from .justify.ontology import Ontology
from .justify.table_reading import table_reader
from .justify.worlds import Worlds

MOST_NODES = 200_000
_SECONDS, _HASTY_SECONDS = 300, 20


class TooIntricate(InputError):
    pass


class DiagramRow(NamedTuple):
    """A row of nodes that test one concept. Each leads to a position in the next row: `low` if it is false."""

    column: int
    low: list[int]
    high: list[int]


def _steps(roots: Sequence[int], tests: Sequence[tuple[int, Callable[[int], Sequence[int]]]]) -> list[DiagramRow]:
    """`tests` has each column, with the two nodes that a node leads to on it."""
    steps, row, size = [], list(roots), 0
    for number, (column, branches) in enumerate(tests, 1):
        pairs = list(map(branches, row))
        row = [FALSE, TRUE] if number == len(tests) else sorted({node for pair in pairs for node in pair})
        position = {node: index for index, node in enumerate(row)}
        steps.append(DiagramRow(column, *([position[pair[side]] for pair in pairs] for side in (0, 1))))
        if (size := size + len(pairs)) > MOST_NODES:
            raise TooLarge
    return steps


def narrowed(steps: Sequence[DiagramRow], outcome: int) -> list[DiagramRow]:
    """The part of the diagram that one outcome reaches."""
    return _steps([outcome], [(step.column, list(zip(step.low, step.high, strict=True)).__getitem__) for step in steps])


def compile_rules(ontology: Ontology, schema: Schema, patient: bool = True) -> list[DiagramRow]:
    """Every path tests every concept, from a first row with a node for each outcome to a last of false and true.

    The outcomes are the classes if they are exclusive, and otherwise the absence and the presence of each in turn.
    A graft has no other way, so it is `patient`. Review has one, and gives up early.
    """
    classes, concepts = ontology.distinct(schema.classes), ontology.distinct(schema.concepts)
    assumption = ontology.one_of(schema.classes) if schema.exclusive else None

    def compiled() -> tuple[Sequence[tuple[int, int, int]], list[int], Sequence[int]]:
        absences = [ontology.expression(f"not ({ontology.render(formula)})") for formula in classes]
        denials = absences if assumption else list(chain(*zip(classes, absences, strict=True)))
        with ontology.theory(concepts, denials, assumption) as theory:
            worlds = Worlds(theory, concepts, schema.group_columns, patient)
            return worlds.diagram(denials, Deadline(_SECONDS if patient else _HASTY_SECONDS))

    try:
        with ontology.theory(concepts, classes, assumption) as theory:
            table = table_reader(theory, concepts, schema.group_columns)
        nodes, roots, levels = table.diagram(classes) if table else compiled()

        def branches_at(level: int) -> Callable[[int], Sequence[int]]:
            return lambda node: nodes[node][1:] if nodes[node][0] == level else (node, node)

        return _steps(roots, [(levels.index(level), branches_at(level)) for level in sorted(levels)])
    except (TooLarge, OutOfTime) as error:
        raise TooIntricate(
            f"{ontology.source}: what it says of these {len(concepts)} concepts and {len(classes)} classes is too "
            "intricate to compile into a graft's head. Give fewer --concepts, or use `map` or `train --faithful`."
        ) from error
