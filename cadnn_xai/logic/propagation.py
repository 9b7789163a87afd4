"""Unit propagation on all rows of labels at once, for axioms that only combine named classes.

A set of rows is an integer with a bit for each row, so a step costs little more for 100,000 rows than for one.
"""

import copy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_, or_

import numpy as np

from .terms import Formula, Term, fold


def as_bits(mask: np.ndarray) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def as_mask(rows: int, count: int) -> np.ndarray:
    packed = np.frombuffer(rows.to_bytes((count + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little").view(bool)


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _in_one_and_two(sets: Iterable[int]) -> tuple[int, int]:
    """The rows that are in at least one of the sets, and those in at least two."""
    one = two = 0
    for rows in sets:
        two |= one & rows
        one |= rows
    return one, two


class Propagation:
    """For each class, the rows in which it is known to hold, and those in which it is known not to."""

    def __init__(self, axioms: Sequence[Formula], count: int) -> None:
        self._terms = [term for axiom in axioms for term in axiom.terms or ()]
        self.every = (1 << count) - 1
        self.known: dict[tuple[str, bool], int] = defaultdict(int)
        self.clashing = 0
        self._changed = False

    def state(self, iri: str, holds: bool, rows: int) -> None:
        if new := rows & ~self.known[iri, holds] & ~self.clashing:
            self.known[iri, holds] |= new
            self.clashing |= new & self.known[iri, not holds]
            self._changed = True

    def unknown(self, iri: str) -> int:
        return self.every & ~(self.known[iri, True] | self.known[iri, False])

    def _rows(self, term: Term, holds: bool, rest_false: bool = False) -> int:
        """Where the term has this value whatever the unknown classes are or, with `rest_false`, if they are false."""

        def of_atom(atom: Term, holds: bool) -> int:
            if atom[0] == "disjoint":  # only ever asked whether it holds
                maybe_in = (self.every ^ self._rows(part, False, rest_false) for part in atom[1])
                return self.every ^ _in_one_and_two(maybe_in)[1]
            return self.every ^ self.known[atom[1], True] if rest_false and not holds else self.known[atom[1], holds]

        return fold(term, of_atom, self._in_all, union, holds)

    def _in_all(self, sets: Iterable[int]) -> int:
        return reduce(and_, sets, self.every)

    def _force(self, term: Term, holds: bool, rows: int) -> None:
        if not rows:
            return
        match term:
            case ("class", iri):
                self.state(iri, holds, rows)
            case ("not" | "always" as kind, inner):
                self._force(inner, holds != (kind == "not"), rows)
            case ("and" | "or" as kind, parts) if holds == (kind == "and"):
                for part in parts:
                    self._force(part, holds, rows)
            case ("and" | "or", parts):  # some part must have the value, so the last one left has it
                able = [rows & ~self._rows(part, not holds) for part in parts]
                one, two = _in_one_and_two(able)
                self.clashing |= rows & ~one
                for part, part_rows in zip(parts, able, strict=True):
                    self._force(part, holds, part_rows & ~two)
            case ("disjoint", parts):
                inside = [self._rows(part, True) for part in parts]
                one, two = _in_one_and_two(inside)
                self.clashing |= rows & two
                for part, part_rows in zip(parts, inside, strict=True):
                    self._force(part, False, rows & one & ~part_rows)
            case _ if not holds:
                self.clashing |= rows

    def run(self) -> None:
        self._changed = True
        while self._changed:
            self._changed = False
            for term in self._terms:
                self._force(term, True, self.every)

    def satisfied(self, rest_false: bool = False) -> int:
        """The rows in which every axiom holds. The arguments mean what they do for `_rows`."""
        return self._in_all(self._rows(term, True, rest_false) for term in self._terms) & ~self.clashing

    def supposing(self, iri: str, holds: bool, rows: int) -> "Propagation":
        other = copy.copy(self)
        other.known = copy.copy(self.known)
        other.state(iri, holds, rows)
        other.run()
        return other
