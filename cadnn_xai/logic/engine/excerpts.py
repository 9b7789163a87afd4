"""Cut a justification's long axioms down to the parts that it uses."""

from collections.abc import Sequence
from itertools import combinations

from ..deadline import Deadline
from ..owl.store import OwlStore
from ..owl.structure import Node, make
from ..terms import Formula, Statement
from .subset_solver import SubsetSolver

FEWEST_OPERANDS, _MOST_RIVALS = 4, 8
PART_MARK = "(part of a longer axiom)"


def _ways_to_split(axiom: Node, store: OwlStore, others: set[str]) -> list[list[Node]]:
    """Lists of short axioms that follow from a long one. `others` are the symbols in the rest of the justification."""
    kind, *parts = axiom
    ways = []
    if kind in ("DisjointClasses", "DisjointUnion") and len(parts) >= FEWEST_OPERANDS:
        rivals = [rival for rival in parts[kind == "DisjointUnion" :] if store.formula_of(rival).symbols <= others]
        ways += [[("DisjointClasses", *pair) for pair in combinations(rivals, 2)]] * (len(rivals) <= _MOST_RIVALS)
    if kind == "DisjointUnion":
        kind, parts = "EquivalentClasses", [parts[0], ("ObjectUnionOf", *parts[1:])]
    if kind in ("SubClassOf", "EquivalentClasses") and len(parts) == 2:
        for inner, outer in [parts] if kind == "SubClassOf" else [parts, parts[::-1]]:
            if outer[0] == "ObjectIntersectionOf" and len(outer) > FEWEST_OPERANDS:
                ways.append([("SubClassOf", inner, conjunct) for conjunct in outer[1:]])
            if inner[0] == "ObjectUnionOf" and len(inner) > FEWEST_OPERANDS:
                ways.append([("SubClassOf", option, outer) for option in inner[1:]])
    return ways


def _rejoined(parts: Sequence[Node]) -> Node:
    """One axiom that says these, and that follows from the one they came from."""
    if parts[0][0] == "DisjointClasses":
        return make("DisjointClasses", list({rival for part in parts for rival in part[1:]}))
    sides = ([part[side] for part in parts] for side in (1, 2))
    return make(
        "SubClassOf",
        [make(f"Object{kind}Of", side) for kind, side in zip(("Union", "Intersection"), sides, strict=True)],
    )


def excerpts(
    statements: Sequence[Statement], axioms: Sequence[Formula], store: OwlStore, fast: bool, deadline: Deadline
) -> list[str]:
    """The axioms' texts. The statements cannot hold beside the axioms, and still cannot beside what is shown."""
    shown, texts = list(axioms), list(map(store.render, axioms))
    for place, axiom in enumerate(axioms):
        rest = [*shown[:place], *shown[place + 1 :]]
        others = {
            symbol for formula in (*rest, *(expression for expression, _ in statements)) for symbol in formula.symbols
        }
        for parts in _ways_to_split(axiom.source, store, others) if not axiom.flaw else ():
            solver = SubsetSolver(
                [*rest, *map(store.axiom_of, parts)], [expression for expression, _ in statements], store, fast
            )
            literals = [solver.literal(index, holds) for index, (_, holds) in enumerate(statements)]
            core = solver.earliest_core([*literals, *sorted(solver.axioms)], deadline)
            used = [part for selector, part in enumerate(parts, len(rest) + 1) if selector in (core or ())]
            if used:
                shown[place] = store.axiom_of(_rejoined(used))
                texts[place] = f"{store.names.render(shown[place].source)} {PART_MARK}"
                break
    return sorted(texts)
