"""What the ontology entails for each of many rows of labels."""

from collections.abc import Sequence
from functools import reduce
from itertools import compress
from operator import or_

import numpy as np

from ..io.progress import track
from .engine.class_table import ClassTable, differing
from .justify.ontology import Ontology
from .propagation import Propagation, as_bits, as_mask
from .terms import is_propositional

_ROWS_AT_ONCE = 4_096


def _settle(state: Propagation, wanted: Sequence[str]) -> int:
    """Add what is entailed of the wanted classes. Returns the rows for which that is shown to be all."""
    state.run()
    done = state.satisfied()
    # Here the rest can all be false. So each open class is free if it can be true, and false if that clashes.
    hopeful = state.satisfied(rest_false=True) & ~done
    open_classes = [iri for iri in wanted if state.unknown(iri) & hopeful]
    if len(open_classes) > hopeful.bit_count():  # the reasoner is quicker for so few rows
        hopeful &= ~reduce(or_, map(state.unknown, open_classes))
        open_classes = []
    for iri in track(open_classes, "Completing labels"):
        rows = state.unknown(iri) & hopeful
        supposed = state.supposing(iri, True, rows)
        state.state(iri, False, rows & supposed.clashing)
        hopeful &= ~rows | supposed.clashing | supposed.satisfied(rest_false=True)
    return done | hopeful | state.clashing


def _by_reasoner(
    ontology: Ontology, names: Sequence[str], labels: np.ndarray, wanted: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    patterns, pattern_of = distinct_rows(labels)
    values = np.full((len(patterns), len(wanted)), np.nan, np.float32)
    consistent = np.ones(len(patterns), bool)
    given, asked = list(map(ontology.expression, names)), list(map(ontology.expression, wanted))
    for index, row in enumerate(track(patterns, "Checking labels")):
        truths = [None if value != value else value > 0 for value in row.tolist()]
        known = dict(zip(given, truths, strict=True))
        stated = [known.get(formula) for formula in asked]
        unknown = [column for column, value in enumerate(stated) if value is None]
        entailed = ontology.consequences(dict(zip(names, truths, strict=True)), [wanted[column] for column in unknown])
        consistent[index] = entailed is not None
        if entailed is not None:
            values[index] = stated
            values[index, unknown] = entailed
    return values[pattern_of], consistent[pattern_of]


def distinct_rows(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pattern of labels once, and each row's position among them."""
    packed = np.ascontiguousarray(np.hstack([np.packbits(labels == value, axis=1) for value in (0, 1)]))
    positions: dict[bytes, int] = {}
    pattern_of = np.array([positions.setdefault(row.tobytes(), len(positions)) for row in packed], np.intp)
    return labels[np.unique(pattern_of, return_index=True)[1]], pattern_of


def _stated(ontology: Ontology, names: Sequence[str], labels: np.ndarray, wanted: Sequence[str]) -> Propagation | None:
    """None unless the axioms and the names are propositional."""
    formulas = list(map(ontology.expression, [*names, *wanted]))
    with ontology.theory(formulas) as theory:
        axioms = theory.axioms
    iris = [formula.iri for formula in formulas if formula.iri]
    are_plain = len(iris) == len(formulas) and all(is_propositional(axiom.terms) for axiom in axioms)
    if ontology.engine != "fast" or not are_plain:
        return None
    state = Propagation(axioms, len(labels))
    for iri, column in zip(iris, labels.T, strict=False):
        state.state(iri, True, as_bits(column == 1))
        state.state(iri, False, as_bits(column == 0))
    return state


def plainly_settled(ontology: Ontology, names: Sequence[str], labels: np.ndarray, wanted: Sequence[str]) -> set[str]:
    """Those of `wanted` that some consistent row entails and another refutes, as far as propagation alone shows."""
    if (state := _stated(ontology, names, labels, wanted)) is None:
        return set()
    state.run()
    consistent = state.satisfied(rest_false=True)
    iris = {name: str(ontology.expression(name).iri) for name in wanted}
    return {name for name, iri in iris.items() if all(state.known[iri, holds] & consistent for holds in (True, False))}


def told_apart(ontology: Ontology, names: Sequence[str], classes: Sequence[str]) -> set[str]:
    """In a table of classes, those that these concepts tell from every other, and so justify if one is assumed."""
    concepts, formulas = ontology.distinct(names), ontology.distinct(classes)
    with ontology.theory([*concepts, *formulas]) as theory:
        table = theory.table
    if not table or (rows := table.rows_of(formulas)) is None or (columns := table.columns_of(concepts)) is None:
        return set()
    cells = table.cells[np.ix_(rows, columns)]
    return set(compress(classes, differing(cells, cells).sum(axis=1) == max(len(classes) - 1, 1)))


def entailed_labels(
    ontology: Ontology, names: Sequence[str], labels: np.ndarray, wanted: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the entailed values of `wanted` (NaN where there is none), and whether the row is consistent.

    A table of classes, or else propagation, settles most rows together. The reasoner takes the rest, a pattern of
    labels at a time.
    """
    formulas = list(map(ontology.expression, [*names, *wanted]))
    with ontology.theory(formulas) as theory:
        table = theory.table
    if not table or not all(formula.iri for formula in formulas) or len(set(formulas[: len(names)])) < len(names):
        return _by_propagation(ontology, names, labels, wanted)
    values, consistent = np.empty((len(labels), len(wanted)), np.float32, order="F"), np.empty(len(labels), bool)
    settled, iris = np.empty(len(labels), bool), [str(formula.iri) for formula in formulas]
    for part in (slice(first, first + _ROWS_AT_ONCE) for first in range(0, len(labels), _ROWS_AT_ONCE)):
        values[part], consistent[part], settled[part] = _by_table(table, iris, labels[part])
    if (rest := np.flatnonzero(~settled)).size:
        values[rest], consistent[rest] = _by_propagation(ontology, names, labels[rest], wanted)
    return values, consistent


def _by_table(table: ClassTable, iris: Sequence[str], labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`iris` has those of the labels and then those wanted. One that the table lacks keeps its label."""
    places = {iri: place for place, iri in enumerate(dict.fromkeys([*table.rows, *table.columns, "", *iris]))}
    given, wanted = np.split(np.array([places[iri] for iri in iris], int), [labels.shape[1]])
    cells, width = np.zeros((len(labels), len(places)), np.int8), sum(table.cells.shape)
    cells[:, given] = (labels == 1).astype(np.int8) - (labels == 0)
    cells[:, :width], consistent, settled = table.entailed(*np.split(cells[:, :width], [len(table.rows)], axis=1))
    cells = cells[:, wanted] * consistent[:, None]
    return np.where(cells, cells > 0, np.float32("nan")), consistent, settled


def _by_propagation(
    ontology: Ontology, names: Sequence[str], labels: np.ndarray, wanted: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    if (state := _stated(ontology, names, labels, wanted)) is None:
        return _by_reasoner(ontology, names, labels, wanted)
    count, iris = len(labels), [str(ontology.expression(name).iri) for name in wanted]
    settled = _settle(state, iris)
    values = np.empty((count, len(wanted)), np.float32, order="F")
    for iri, column in zip(iris, values.T, strict=True):
        column[:] = as_mask(state.known[iri, True], count)
        column[as_mask(state.unknown(iri) | state.clashing, count)] = np.nan
    consistent = ~as_mask(state.clashing, count)
    if (rest := np.flatnonzero(~as_mask(settled, count))).size:
        values[rest], consistent[rest] = _by_reasoner(ontology, names, labels[rest], wanted)
    return values, consistent


def included_in(ontology: Ontology, names: Sequence[str]) -> np.ndarray:
    """`[i, j]` says whether all that is in `names[i]` is in `names[j]`.

    A name that can hold while a whole run of others is false is in none of them. So runs are halved only where that
    fails, and names that include no other cost one question each.
    """
    within = np.eye(len(names), dtype=bool)
    can_hold = entailed_labels(ontology, names, np.where(within, np.float32(1), np.float32("nan")), [])[1]
    runs = [(lower, 0, len(names)) for lower in np.flatnonzero(can_hold).tolist()]
    while runs:
        rows = np.full((len(runs), len(names)), np.nan, np.float32)
        for row, (lower, start, stop) in zip(rows, runs, strict=True):
            row[start:stop], row[lower] = 0, 1
        failed = [
            run for run, fine in zip(runs, entailed_labels(ontology, names, rows, [])[1], strict=True) if not fine
        ]
        runs = []
        for lower, start, stop in failed:
            if stop - start == 1:
                within[lower, start] = True
            else:
                runs += [(lower, start, (start + stop) // 2), (lower, (start + stop) // 2, stop)]
    return within
