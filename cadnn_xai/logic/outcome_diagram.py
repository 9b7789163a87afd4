"""The ontology as a decision diagram: for each outcome of the classes, the values of the concepts that allow it."""

from collections.abc import Sequence
from itertools import chain

from ..errors import InputError
from ..scores import Schema
from .deadline import Deadline, OutOfTime
from .engine.diagram import TooLarge
from .engine.diagram_rows import DiagramRow, in_rows
from .justify.ontology import Ontology
from .justify.table_reading import table_reader
from .justify.worlds import Worlds

MOST_NODES = 200_000
_SECONDS, _HASTY_SECONDS = 300, 20


class TooIntricate(InputError):
    pass


def compile_rules(ontology: Ontology, schema: Schema, patient: bool = True) -> list[DiagramRow]:
    """The first row has a node for each outcome.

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
        return in_rows(nodes, roots, {level: column for column, level in enumerate(levels)}, MOST_NODES)
    except (TooLarge, OutOfTime) as error:
        raise TooIntricate(
            f"{ontology.source}: what it says of these {len(concepts)} concepts and {len(classes)} classes is too "
            "intricate to compile into a graft's head. Give fewer --concepts, or use `map` or `train --faithful`."
        ) from error
