"""Faults in an ontology itself, found when it is loaded."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from ..errors import InputError, listing, warn
from ..io.progress import log
from .deadline import Deadline, OutOfTime
from .engine.subset_solver import SubsetSolver
from .owl.store import OwlStore
from .terms import Formula

MOST_CHECKED_AXIOMS = 500
_SECONDS = 15
_MOST_FLAWS_SHOWN = 5


def refusal(source: str, axioms: Iterable[str]) -> InputError:
    return InputError(
        f"{source}: is inconsistent, so it entails everything. Remove or correct one of these axioms:\n  "
        + "\n  ".join(sorted(axioms))
    )


def _warn_of_flaws(store: OwlStore) -> None:
    if flaws := store.flaws(store.axioms):
        lines = [f"{store.render(axiom)} ({flaw})" for axiom, flaw in list(flaws.items())[:_MOST_FLAWS_SHOWN]]
        lines += [f"and {len(flaws) - len(lines):,} more"] * (len(flaws) > len(lines))
        heading = "these statements are set aside. A question on which one may bear can be undecided."
        warn("\n  ".join([f"{store.source}: {heading}", *lines]))
    if foreign := store.foreign_datatypes():
        warn(f"{store.source}: OWL 2 has no datatype {listing(foreign)}, so its values are treated as opaque.")


def _types_of_individuals(store: OwlStore) -> list[list[Formula]] | None:
    """Each individual's classes, if that is all that is said of them. Each can then be checked as an image is."""
    types: dict[object, list[Formula]] = defaultdict(list)
    for kind, *parts in (axiom.source for axiom in store.assertions):
        if kind == "ClassAssertion" and not (expression := store.formula_of(parts[0])).names_individuals:
            types[parts[1]] += [] if expression.flaw else [expression]
        elif kind != "DifferentIndividuals" or len(set(parts)) < len(parts):
            return None
    return list(types.values())


def _require_consistent(store: OwlStore, fast: bool, deadline: Deadline) -> None:
    axioms = [axiom for axiom in store.axioms if not axiom.flaw]
    solver = SubsetSolver(axioms, (), store, fast)
    if not (outcome := solver.test(solver.axioms, deadline)).satisfiable:
        raise refusal(store.source, (store.render(axioms[selector - 1]) for selector in outcome.selectors))


def _empty_classes(store: OwlStore, fast: bool, deadline: Deadline) -> list[str]:
    """Raises an error if the ontology is inconsistent. Axioms that were set aside are left out."""
    axioms, types = [axiom for axiom in store.general if not axiom.flaw], None
    if any(axiom.names_individuals for axiom in axioms):
        axioms = [axiom for axiom in store.axioms if not axiom.flaw]
    else:
        types = _types_of_individuals(store)
    mentioned = set().union(*(axiom.symbols for axiom in axioms))
    iris = [iri for iri in store.names.iris("Class") if iri in mentioned]
    expressions = dict.fromkeys(chain((store.formula_of(("Class", iri)) for iri in iris), *types or ()))
    solver = SubsetSolver(axioms, list(expressions), store, fast)
    literals = {expression: solver.literal(index, True) for index, expression in enumerate(expressions)}
    individuals = (frozenset(map(literals.__getitem__, classes)) for classes in [list[Formula](), *(types or ())])
    if types is None or not all(solver.test_literals(facts, deadline).satisfiable for facts in individuals):
        _require_consistent(store, fast, deadline)
    empty, possible = [], set[int]()
    for index, iri in enumerate(iris):
        if (literal := solver.literal(index, True)) not in possible:
            if (outcome := solver.test_literals(frozenset([literal]), deadline)).satisfiable:
                possible |= outcome.selectors
            else:
                empty.append(store.names.display(iri))
    return empty


def check_whole(store: OwlStore, fast: bool) -> tuple[bool, tuple[str, ...]]:
    """Whether the whole ontology was checked, and the classes that can have no member. A large one is not."""
    _warn_of_flaws(store)
    try:
        if len(store.axioms) <= MOST_CHECKED_AXIOMS:
            if empty := _empty_classes(store, fast, Deadline(_SECONDS)):
                names = listing(empty)
                warn(f"{store.source}: nothing can be in {names}, by the axioms. Observing that is inconsistent.")
            return True, tuple(empty)
    except OutOfTime:
        pass
    log.info("%s: only the axioms that can bear on a question are checked for consistency.", store.source)
    return False, ()
