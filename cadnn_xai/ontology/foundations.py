"""Which classes an ontology builds each class on."""

from collections.abc import Sequence

from .terms import Formula, symbols_of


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
