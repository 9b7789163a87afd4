"""Which classes an ontology builds each class on, and which it puts below each."""

from collections.abc import Sequence

from .terms import Formula, Term, symbols_of


def foundations(axioms: Sequence[Formula], classes: frozenset[str]) -> dict[str, set[str]]:
    """For each class, the classes in its sufficient conditions, in theirs, and so on. All go by their IRIs."""
    direct: dict[str, set[str]] = {iri: set() for iri in classes}
    for axiom in axioms:
        for statement in axiom.terms or ():
            match statement:
                case ("always", ("or", (condition, ("class", iri)))):
                    direct[iri] |= symbols_of([condition]) & classes
    closure: dict[str, set[str]] = {iri: set() for iri in classes}
    for iri in classes:
        waiting = [iri]
        while waiting:
            new = direct[waiting.pop()] - closure[iri]
            closure[iri] |= new
            waiting += new
    return closure


def _operands(term: Term, kind: str) -> Sequence[Term]:
    return term[1] if term[0] == kind else [term]


def stated_children(axioms: Sequence[Formula], parent: str) -> set[str]:
    """Those that an axiom makes a kind of the parent, alone or with more conditions, or one of its alternatives."""
    found: set[str] = set()
    for statement in (own for axiom in axioms if parent in axiom.symbols for own in axiom.terms or ()):
        match statement:
            case ("always", ("or", (("not", lower), upper))) if ("class", parent) in _operands(upper, "and"):
                found.update(own[1] for own in _operands(lower, "or") if own[0] == "class")
    return found - {parent}
