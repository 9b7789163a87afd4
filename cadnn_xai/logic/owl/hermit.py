"""Put a question to HermiT, in a form that it can be trusted with, and within a deadline."""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from math import comb
from pathlib import Path

from ..datatypes.cells import UNKNOWN, Cell, cells
from ..deadline import Deadline
from ..names import OWL, RDFS, XSD
from ..terms import TOP, Term
from .structure import ENTITIES, NOTHING, THING, Node, side_of, sort_of
from .syntaxes.functional import written
from .translation import Translator

_MOST_WAYS = 2_000
# By the process that started them, since a forked copy must start its own.
_idle: dict[int, list["subprocess.Popen[bytes]"]] = defaultdict(list)


class Unsettled(Exception):
    """HermiT failed, or its answer cannot be relied on. The message says why."""


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(OSError), process:
        pass


@atexit.register
def _stop_all() -> None:
    for process in _idle.pop(os.getpid(), ()):
        _stop(process)


def _ask(ontology: str, deadline: Deadline) -> bool:
    seconds = min(deadline.check(), threading.TIMEOUT_MAX)
    try:
        process = _idle[os.getpid()].pop()
    except IndexError:
        command = [sys.executable, "-P", str(Path(__file__).with_name("hermit_process.py"))]
        # In a session of its own, so that Ctrl-C comes here alone.
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    assert process.stdin and process.stdout
    timer, line = threading.Timer(seconds, process.kill), b""
    timer.start()
    try:
        with suppress(OSError):
            process.stdin.write(json.dumps(ontology).encode() + b"\n")
            process.stdin.flush()
            line = process.stdout.readline()
    finally:
        is_late = timer.finished.is_set()
        timer.cancel()
        timer.join()
        if line and process.poll() is None and not is_late:
            _idle[os.getpid()].append(process)
        else:
            _stop(process)
    if not line:
        deadline.check()
        raise Unsettled("HermiT stopped without an answer")
    if isinstance(answer := json.loads(line), str):
        raise Unsettled(f"HermiT failed ({answer})")
    return bool(answer)


def _without_repeats(axiom: Node) -> list[Node]:
    """OWL API would read `DisjointClasses(A A)` as a set of one, which says nothing."""
    kind, *parts = axiom
    if kind == "DisjointUnion":
        union = parts[1] if len(set(parts[1:])) == 1 else ("ObjectUnionOf", *parts[1:])
        return [
            *_without_repeats(("EquivalentClasses", parts[0], union)),
            *_without_repeats(("DisjointClasses", *parts[1:])),
        ]
    if not kind.startswith(("Disjoint", "Different", "Equivalent", "Same")):
        return [axiom]
    axioms = [(kind, *dict.fromkeys(parts))] if len(set(parts)) > 1 else []
    for part in (one for one, other in pairwise(parts) if one == other and kind.startswith("Di")):
        if kind.endswith("Properties"):
            axioms.append((f"{side_of(part)}PropertyDomain", part, NOTHING))
        else:
            axioms.append(
                ("SubClassOf", part, NOTHING) if kind == "DisjointClasses" else ("ClassAssertion", NOTHING, part)
            )
    return axioms


def _starts(runs: Sequence[Cell]) -> list[int]:
    """The cells are runs of integers, end to end. After the start of each comes the end of the last."""
    return [0, *accumulate(cell.size for cell in runs)]


def _pieces(data_range: Term, runs: Sequence[Cell]) -> list[str]:
    """Plain ranges that do not overlap."""
    spans: list[list[int]] = []
    for cell, start in zip(runs, _starts(runs), strict=False):
        if cell.is_in(data_range):
            spans.append([spans.pop()[0] if spans and spans[-1][1] == start - 1 else start, start + cell.size - 1])
    single = " ".join(_integer(low) for low, high in spans if low == high)
    return [f"DataOneOf({single})"] * bool(single) + [
        f"DatatypeRestriction(<{XSD}integer> <{XSD}minInclusive> {_integer(low)} <{XSD}maxInclusive> {_integer(high)})"
        for low, high in spans
        if low < high
    ]


def _union(pieces: Sequence[str]) -> str:
    return f"DataUnionOf({' '.join(pieces)})" if pieces[1:] else pieces[0] if pieces else _NO_VALUE


def _at_least(count: int, link: str, pieces: Sequence[str]) -> str:
    """HermiT miscounts the values in a union, so each way to share them among its pieces is spelt out."""
    if not count or not pieces:
        return written(NOTHING if count else THING)
    if not pieces[1:]:
        return f"DataMinCardinality({count} {link} {pieces[0]})"
    if comb(count + len(pieces) - 1, count) > _MOST_WAYS:
        raise Unsettled("HermiT cannot count so many values of several kinds")
    ways = (f"{_at_least(n, link, pieces[:1])} {_at_least(count - n, link, pieces[1:])}" for n in range(count + 1))
    return f"ObjectUnionOf({' '.join(f'ObjectIntersectionOf({way})' for way in ways)})"


def _integer(number: int) -> str:
    return f'"{number}"^^<{XSD}integer>'


_NO_VALUE = f"DatatypeRestriction(<{XSD}integer> <{XSD}minInclusive> {_integer(1)} <{XSD}maxInclusive> {_integer(0)})"


def _document(axioms: Sequence[Node], ranges: dict[Node, Term], runs: Sequence[Cell]) -> str:
    """Names are replaced too, since OWL API gives a meaning to some, such as those with `genid`."""
    names: dict[Node, str] = {}
    keeps_anonymous = any(axiom[0] in ("HasKey", "DLSafeRule") for axiom in axioms)  # only these can tell

    def pieces(node: Node) -> list[str]:
        is_everything = all(cell.is_in(ranges[node]) for cell in runs)
        return [f"<{RDFS}Literal>"] if is_everything else _pieces(ranges[node], runs)

    def replace(node: Node) -> str | None:
        if node[0] == "Literal":
            return _integer(next(at for cell, at in zip(runs, _starts(runs), strict=False) if cell.is_in(ranges[node])))
        if node in ranges:
            return _union(pieces(node))
        if node[0].startswith("Data") and node[0].endswith("Cardinality"):
            kind, count, link = node[0][4:-11], node[1], written(node[2], replace)
            least = _at_least(count * (kind != "Max"), link, pieces(node[3]))
            more = _at_least(count + 1, link, pieces(node[3])) if kind != "Min" else written(NOTHING)
            return f"ObjectIntersectionOf({least} ObjectComplementOf({more}))"
        if node[0] == "AnonymousIndividual" and keeps_anonymous:
            return names.setdefault(node, f"_:n{len(names)}")
        if node[0] in (*ENTITIES, "AnonymousIndividual", "Variable"):
            if node in (THING, NOTHING) or node[1].startswith((OWL + "top", OWL + "bottom")):
                return None
            name = names.setdefault(node, f"<urn:n#n{len(names)}>")
            return f"Variable({name})" if node[0] == "Variable" else name
        return None

    lines = [written(part, replace) for axiom in axioms for part in _without_repeats(axiom)]
    values = _union(_pieces(TOP, runs))  # no other integer stands for anything
    lines += [f"DataPropertyRange({name} {values})" for node, name in names.items() if node[0] == "DataProperty"]
    return "\n".join(["Ontology(", *lines, ")"])


def consistent(axioms: Sequence[Node], translator: Translator, deadline: Deadline) -> bool:
    """Data values reach HermiT as integers that stand for them, since it is wrong about several datatypes."""
    parts, waiting = set(), list(axioms)
    while waiting:
        if sort_of(part := waiting.pop()) in "RL":
            parts.add(part)
        else:
            waiting += [inner for inner in part if isinstance(inner, tuple)]
    ranges = {part: translator.data_range(part) for part in parts}
    possible = cells(frozenset(ranges.values()))
    certain = [cell for cell in possible if cell.certain]
    if _ask(_document(axioms, ranges, certain), deadline):
        return True
    if len(certain) < len(possible) and (
        any(cell.inside == UNKNOWN.inside for cell in possible) or _ask(_document(axioms, ranges, possible), deadline)
    ):
        raise Unsettled("it is not known whether any text fits its patterns")
    return False
