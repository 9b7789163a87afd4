"""Syntactic locality modules (Cuenca Grau, Horrocks, Kazakov and Sattler, 2008).

An axiom is local if it holds once every symbol outside a signature is read as empty (or, dually, as everything).
The other axioms form a module, which holds every justification of every statement over that signature.
"""

from collections import defaultdict
from collections.abc import Sequence
from collections.abc import Set as AbstractSet

from .terms import Formula, Term, negate


def constant_value(term: Term, inside: AbstractSet[str], outside: bool) -> bool | None:
    """The value that a class expression has everywhere when other symbols are `outside`, or None if it can vary."""
    match term:
        case ("top",) | ("min" | "values", 0, _, _):
            return True
        case ("class", iri) | ("self", (iri, _)):
            return None if iri in inside else outside
        case ("not", inner):
            value = constant_value(inner, inside, outside)
            return None if value is None else not value
        case ("and" | "or" as kind, parts):
            values = {constant_value(part, inside, outside) for part in parts}
            decisive = kind == "or"
            return decisive if decisive in values else None if None in values else not decisive
        case ("min", count, (iri, _), filler):
            value = constant_value(filler, inside, outside)
            if value is False or (iri not in inside and not outside):
                return False
            return True if value and count == 1 and iri not in inside else None
        case ("values", _, iri, _) if iri not in inside:  # data properties are read as empty either way
            return False
    return None


def _is_local(statement: Term, inside: AbstractSet[str], outside: bool) -> bool:
    match statement:
        case ("always", term):
            return constant_value(term, inside, outside) is True
        case ("disjoint", parts):
            return sum(constant_value(part, inside, outside) is not False for part in parts) <= 1
        case ("chain", roles, (iri, _)):
            return iri not in inside if outside else any(role[0] not in inside for role in roles)
        case ("apart", (one, _), (other, _)):
            return not outside and not (one in inside and other in inside)
        case ("data sub", one, _):
            return one not in inside
    return not (statement[1] in inside and statement[2] in inside)


def one_sided_module(
    axioms: Sequence[Formula], symbols: AbstractSet[str], outside: bool
) -> tuple[list[Formula], set[str]]:
    """The module's axioms, and its signature."""
    users = defaultdict(list)
    for axiom in axioms:
        for symbol in axiom.symbols:
            users[symbol].append(axiom)
    inside, kept, waiting = set(symbols), set(), set(axioms)
    while waiting:
        axiom = waiting.pop()
        if axiom in kept or (axiom.terms is not None and all(_is_local(s, inside, outside) for s in axiom.terms)):
            continue
        kept.add(axiom)
        for symbol in axiom.symbols - inside:
            waiting.update(users[symbol])
        inside |= axiom.symbols
    return [axiom for axiom in axioms if axiom in kept], inside


def _nested_module(axioms: Sequence[Formula], symbols: AbstractSet[str]) -> list[Formula]:
    while True:
        smaller = one_sided_module(one_sided_module(axioms, symbols, False)[0], symbols, True)[0]
        if len(smaller) == len(axioms):
            return smaller
        axioms = smaller


def module(general: Sequence[Formula], assertions: Sequence[Formula], expressions: Sequence[Formula]) -> list[Formula]:
    """The axioms of a consistent ontology that can bear on whether a new individual is in these expressions."""
    symbols = {symbol for expression in expressions for symbol in expression.symbols}
    axioms = _nested_module(general, symbols)
    # Unless something names an individual, the new one can live in a model of its own, beside that of the assertions.
    if any(formula.names_individuals for formula in (*axioms, *expressions)):
        return _nested_module([*general, *assertions], symbols)
    return axioms


def out_of_reach(axioms: Sequence[Formula], concepts: Sequence[Formula], target: Formula, holds: bool) -> bool:
    """A quick, sufficient sign that no observations entail this value: any model of them extends to the other."""
    if target.terms is None:
        return False
    term = target.terms[0] if holds else negate(target.terms[0])
    symbols = {symbol for concept in concepts for symbol in concept.symbols}
    return any(
        constant_value(term, one_sided_module(axioms, symbols, outside)[1], outside) is False
        for outside in (False, True)
    )
