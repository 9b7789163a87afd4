"""The assignments of the concepts that an ontology allows, compiled once so that each image costs one pass."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
from cachetools import LRUCache

from ..deadline import Deadline
from ..engine.diagram import FALSE, TRUE, Diagrams, TooLarge
from ..engine.gates import Gates
from ..engine.theory import Theory
from ..terms import Formula, Term, atoms, is_propositional
from .circuit import MOST_NODES, Circuit

_MOST_CHECKED_VALUES = 30_000
_MOST_PROJECTIONS = 4_096


def _variable(concept: Formula) -> Term:
    """A concept that is no plain atom gets a variable of its own."""
    term = concept.terms[0] if concept.terms else None
    return term if term and atoms(term) == [term] else ("concept", concept)


def _order(statements: Sequence[Term], first: Sequence[Term], rest: Sequence[Term]) -> list[Term]:
    """Depth first through the statements, with rivals side by side, so that few tests wait on distant ones."""
    members = list(map(atoms, statements))
    rivals, neighbours = (defaultdict[Term, list[int]](list) for _ in range(2))
    for index, (statement, its_atoms) in enumerate(zip(statements, members, strict=True)):
        for atom in its_atoms:
            (rivals if statement[0] == "disjoint" else neighbours)[atom].append(index)
    order, followed = dict.fromkeys(first), set()
    waiting = [*first, *rest, *(atom for together in members for atom in together)][::-1]
    while waiting:
        order[atom := waiting.pop()] = None
        for index in (*neighbours.pop(atom, ()), *rivals.pop(atom, ())):
            if index not in followed:
                followed.add(index)
                waiting += members[index][::-1]
                order |= dict.fromkeys(members[index] if statements[index][0] == "disjoint" else ())
    return list(order)


def _stage(statement: Term) -> int:
    """Sufficient conditions come last: until the rest has narrowed the assignments, they only multiply the cases."""
    match statement:
        case ("disjoint", _):
            return 1
        case ("always", ("or", (("not", ("class", _)), _))):
            return 2
    return 3


class Worlds:
    """For the concepts of some columns, of which those in each of `groups` are never true together.

    It gives up early on assignments that the reasoner must confirm one by one, unless it is `patient`.
    """

    def __init__(
        self, theory: Theory, concepts: Sequence[Formula], groups: Sequence[Sequence[int]], patient: bool = False
    ) -> None:
        self._theory, self._concepts = theory, concepts
        self._most_checked = math.inf if patient else _MOST_CHECKED_VALUES
        self._variables = list(map(_variable, concepts))
        self._groups: list[Term] = [
            ("disjoint", tuple(self._variables[column] for column in group)) for group in groups
        ]
        statements = [statement for axiom in theory.axioms for statement in axiom.terms or ()]
        formulas = [*theory.axioms, *theory.expressions]
        self._exact = all(is_propositional(formula.terms) for formula in formulas)
        assumed = theory.assumption.formula.terms or () if theory.assumption else ()
        self._stages: list[list[Term]] = [[*assumed, *self._groups], [], [], []]
        for statement in (term for term in statements if term[0] in ("always", "disjoint")):
            self._stages[_stage(statement)].append(statement)
        for concept, variable in zip(concepts, self._variables, strict=True):
            for term in concept.terms or () if variable[0] == "concept" else ():
                self._stages[-1] += [("or", (("not", variable), term)), ("or", (variable, ("not", term)))]
        options = atoms(*map(_variable, theory.assumption.options if theory.assumption else ()))
        goals = atoms(*(term for target in theory.targets for term in target.terms or ()))
        self._diagrams = Diagrams(_order(list(chain(*self._stages)), options, [*self._variables, *goals]))
        self._levels = [self._diagrams.levels[variable] for variable in self._variables]
        self._everything: int | None = None
        self._roots: dict[Formula | None, int | None] = {}
        self._circuits: LRUCache[object, Circuit | None] = LRUCache(
            MOST_NODES,
            lambda circuit: max(circuit.size if circuit else 0, MOST_NODES // _MOST_PROJECTIONS),
        )

    def circuit(self, known: np.ndarray, denied: Formula | None, deadline: Deadline) -> Circuit | None:
        """The assignments of the `known` columns that can hold, beside "not `denied`" if given. None if too large."""
        if (key := (known.tobytes(), denied)) not in self._circuits:
            root, diagrams = self._root(denied, deadline), self._diagrams
            columns = {level: column for column, level in enumerate(self._levels) if known[column]}
            circuit, size = None, len(diagrams.nodes)
            diagrams.begin(deadline)
            with suppress(TooLarge):
                circuit = None if root is None else Circuit(diagrams, diagrams.projected(root, columns), columns)
            diagrams.forget_after(size)
            self._circuits[key] = circuit
        return self._circuits[key]

    def clauses(self) -> list[list[int]]:
        """What every allowed assignment satisfies, with each column's variable one above it."""
        clauses: list[list[int]] = []
        gates = Gates(len(self._variables), clauses.append)
        numbers = defaultdict(gates.fresh, {variable: column + 1 for column, variable in enumerate(self._variables)})
        for statement in chain(*self._stages):
            if statement[0] == "disjoint":
                gates.require_at_most_one([gates.of(part, numbers.__getitem__) for part in statement[1]])
            else:
                clauses.append([gates.of(statement, numbers.__getitem__)])
        return clauses

    def diagram(
        self, denials: Sequence[Formula], deadline: Deadline
    ) -> tuple[Sequence[tuple[int, int, int]], list[int], Sequence[int]]:
        """The nodes, a root for what can hold beside each denial, and each column's level. It may raise `TooLarge`."""
        roots = []
        for denied in denials:
            if (root := self._root(denied, deadline)) is None:
                raise TooLarge
            self._diagrams.begin(deadline)
            roots.append(self._diagrams.projected(root, set(self._levels)))
        return self._diagrams.nodes, roots, self._levels

    def _root(self, denied: Formula | None, deadline: Deadline) -> int | None:
        if denied not in self._roots:
            allowed = TRUE if denied is None else self._root(None, deadline)
            self._diagrams.begin(deadline)
            try:
                self._roots[denied] = None if allowed is None else self._compiled(allowed, denied, deadline)
            except TooLarge:
                self._roots[denied] = None
        return self._roots[denied]

    def _compiled(self, allowed: int, denied: Formula | None, deadline: Deadline) -> int:
        diagrams = self._diagrams
        if self._everything is None:
            everything = TRUE
            for stage in self._stages:
                # Statements that open with the same test are joined first, as the rest need then be passed only once.
                alike = defaultdict(list)
                for node in map(diagrams.of, stage):
                    alike[diagrams.nodes[node][0]].append(node)
                for level in sorted(alike):
                    everything = diagrams.all([everything, diagrams.all(alike[level])])
            self._everything = everything
        denials = [diagrams.of(term, False) for term in (denied.terms or () if denied else ())]
        root = diagrams.all([self._everything, *denials])
        if self._exact:
            return root
        return self._checked(diagrams.all([allowed, diagrams.projected(root, set(self._levels))]), denied, deadline)

    def _checked(self, root: int, denied: Formula | None, deadline: Deadline) -> int:
        """The diagram knows nothing of properties, so the reasoner confirms each assignment that it lets through."""
        theory, diagrams = self._theory, self._diagrams
        denial = [] if denied is None else [theory.goal(denied, False)]
        unchecked, budget = root, self._most_checked
        while unchecked != FALSE:
            if (budget := budget - len(self._levels) - 1) < 0:
                raise TooLarge
            true = diagrams.example(unchecked)
            literals = {
                theory.observation(concept, level in true): diagrams.literal(variable, level not in true)
                for concept, variable, level in zip(self._concepts, self._variables, self._levels, strict=True)
            }
            outcome = theory.test(frozenset([*literals, *denial]), deadline)
            others = diagrams.any(
                node for literal, node in literals.items() if outcome.satisfiable or literal in outcome.selectors
            )
            unchecked = diagrams.all([unchecked, others])
            root = root if outcome.satisfiable else diagrams.all([root, others])
        return root
