"""What axioms say about the image itself, as clauses: for the ontologies whose decision diagram is too large."""

from collections.abc import Iterable, Sequence

from pysat.card import CardEnc, EncType
from pysat.formula import IDPool

from ..terms import Term


def as_clauses(statements: Iterable[Term], concepts: Sequence[Term]) -> list[list[int]]:
    """Variable 1 is the first of `concepts`, and so on. Each other part gets a variable of its own (Tseitin, 1968)."""
    pool, clauses = IDPool(len(concepts) + 1), list[list[int]]()
    known = {concept: number for number, concept in enumerate(concepts, 1)}

    def literal(term: Term) -> int:
        if term[0] in ("not", "always"):
            return -literal(term[1]) if term[0] == "not" else literal(term[1])
        if term not in known:
            own = known[term] = pool.id(term)
            match term:
                case ("top",):
                    clauses.append([own])
                case ("and" | "or" as kind, parts):
                    sign = 1 if kind == "and" else -1
                    each = [sign * literal(part) for part in parts]
                    clauses.extend([[sign * own, *(-part for part in each)], *([-sign * own, part] for part in each)])
                case ("disjoint", parts):  # only ever asserted
                    each = list(map(literal, parts))
                    clauses.extend(CardEnc.atmost(each, vpool=pool, encoding=EncType.seqcounter).clauses)
        return known[term]

    asserted = [[literal(statement)] for statement in statements]
    return clauses + asserted
