"""Faults in an ontology itself, found when it is loaded."""

from collections.abc import Sequence
from typing import Any

from ..errors import InputError, listing, warn
from . import datatypes
from .logic import Formula
from .names import Names
from .oracle import Oracle
from .tableau import Deadline, OutOfTime, Tableau, ask

_SECONDS_FOR_CONSISTENCY = 120
_SECONDS_FOR_CLASSES = 10


def check_ontology(source: str, axioms: Sequence[Formula], names: Names, tableau: Tableau) -> tuple[str, ...]:
    """Refuse an inconsistent ontology. Return the classes that can have no member, with a warning."""
    try:
        deadline = Deadline(_SECONDS_FOR_CONSISTENCY)
        with tableau.reasoner((axiom.owl for axiom in axioms), deadline) as reasoner:
            consistent = ask(reasoner, reasoner.isConsistent)
            empty = _unsatisfiable_classes(source, reasoner, names) if consistent else None
        if empty is None:
            oracle = Oracle(axioms, (), tableau, fast=False)
            fault = sorted(names.render(axioms[item - 1].owl) for item in oracle.test(oracle.axioms, deadline).items)
            raise InputError(
                "is inconsistent, so it entails everything. Remove or correct one of these axioms:\n  "
                + "\n  ".join(fault)
            )
    except OutOfTime:
        raise InputError(
            f"{source}: its consistency was not settled in {_SECONDS_FOR_CONSISTENCY} seconds. Extract a module of it."
        ) from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    if empty:
        warn(f"{source}: nothing can be in {listing(empty)}, by the axioms. Observing that is inconsistent.")
    logical = set().union(*(axiom.symbols for axiom in axioms if axiom.terms is None))
    defined = {
        axiom.owl.getDatatype() for axiom in axioms if axiom.owl.getAxiomType().getName() == "DatatypeDefinition"
    }
    foreign = [
        iri
        for iri, datatype in names.entities["datatype"].items()
        if iri in logical and datatype not in defined and not datatype.isTopDatatype()
        if datatypes.value_space(("datatype", iri, ())) is None
    ]
    if foreign:
        warn(f"{source}: OWL 2 has no datatype {listing(foreign)}, so its values are treated as opaque.")
    return empty


def _unsatisfiable_classes(source: str, reasoner: Any, names: Names) -> tuple[str, ...]:
    deadline = Deadline(_SECONDS_FOR_CLASSES)
    empty = []
    try:
        for iri, entity in sorted(names.entities["class"].items()):
            deadline.check()
            if not entity.isBuiltIn() and not ask(reasoner, reasoner.isSatisfiable, entity):
                empty.append(names.display(iri))
    except OutOfTime:
        warn(f"{source}: {_SECONDS_FOR_CLASSES} seconds were too few to check that every class can have a member.")
    return tuple(empty)
