"""Faults in an ontology itself, found when it is loaded."""

from ..errors import InputError, listing, warn
from .deadline import Deadline, OutOfTime
from .engine.subset_solver import SubsetSolver
from .owl.store import OwlStore

_SECONDS = 120


def check_consistency(store: OwlStore) -> tuple[str, ...]:
    """Refuse an inconsistent ontology. Return the classes that can have no member, with a warning."""
    try:
        deadline = Deadline(_SECONDS)
        if (empty := store.unsatisfiable_classes(deadline)) is None:
            solver = SubsetSolver(store.axioms, (), store, fast=False)
            core = solver.test(solver.axioms, deadline).selectors
            raise InputError(
                "is inconsistent, so it entails everything. Remove or correct one of these axioms:\n  "
                + "\n  ".join(sorted(store.render(store.axioms[selector - 1]) for selector in core))
            )
    except OutOfTime:
        raise InputError(
            f"{store.source}: its consistency was not settled in {_SECONDS} seconds. Extract a module of it."
        ) from None
    except InputError as error:
        raise InputError(f"{store.source}: {error}") from error
    if empty:
        warn(f"{store.source}: nothing can be in {listing(empty)}, by the axioms. Observing that is inconsistent.")
    if foreign := store.foreign_datatypes():
        warn(f"{store.source}: OWL 2 has no datatype {listing(foreign)}, so its values are treated as opaque.")
    return empty
