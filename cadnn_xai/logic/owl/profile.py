"""OWL 2 DL's global restrictions on properties (section 11.2 of its specification), without which HermiT is lost."""

from collections import defaultdict
from collections.abc import Sequence

from ..graphs import reachable
from ..terms import Formula
from .structure import Node, parts_of

_LINKS = ("ObjectProperty", "ObjectInverseOf")
_NEED_SIMPLE = {
    *(f"Object{kind}Cardinality" for kind in ("Min", "Max", "Exact")),
    *(f"{name}ObjectProperty" for name in ("Functional", "InverseFunctional", "Irreflexive", "Asymmetric")),
    "ObjectHasSelf",
    "DisjointObjectProperties",
}


def _iri(link: Node) -> str:
    return str(link[1][1] if link[0] == "ObjectInverseOf" else link[1])


def _inner(roles: Sequence[tuple[str, bool]], role: tuple[str, bool]) -> Sequence[tuple[str, bool]]:
    """The roles of a chain that must rank strictly below the one that it implies."""
    if len(roles) == 1 or list(roles) == [role, role]:
        return ()
    return roles[1:] if roles[0] == role else roles[:-1] if roles[-1] == role else roles


def outside_dl(formulas: Sequence[Formula]) -> dict[Formula, str]:
    """Those to leave out so that the rest are within OWL 2 DL, each with the reason."""
    chains = [(formula, term[1], term[2]) for formula in formulas for term in formula.terms or () if term[0] == "chain"]
    above: dict[str, set[str]] = defaultdict(set)
    for _, roles, role in chains:
        for iri, _ in roles:
            above[iri].add(role[0])
    flaws = {
        formula: "its chain of properties is defined in terms of itself"
        for formula, roles, role in chains
        if (inner := {iri for iri, _ in _inner(roles, role)}) and inner & reachable([role[0]], above.__getitem__)
    }
    composite = reachable((role[0] for _, roles, role in chains if len(roles) > 1), above.__getitem__)
    for formula in formulas:
        for part in parts_of(formula.source) if formula.symbols & composite else ():
            links = (link for link in part[1:] if isinstance(link, tuple) and link[0] in _LINKS)
            if part[0] in _NEED_SIMPLE and composite.intersection(map(_iri, links)):
                flaws[formula] = (
                    "OWL 2 DL does not allow that of a property which is transitive or follows from a chain"
                )
    return flaws
