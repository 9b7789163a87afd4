"""A loaded ontology's axioms and names, and the theories drawn from them."""

import threading
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from .answering import Answerer
from .arguments import Statement, steps_between
from .checks import check_ontology
from .english import English
from .jvm import owlapi
from .loading import load
from .locality import constant_value, module, one_sided_module
from .logic import Formula, axiom_formula, class_formula, negate, symbols_of
from .names import Names
from .tableau import Deadline, Tableau
from .theory import Theory

_MOST_THEORIES = 8


class Knowledge:
    """Not safe across threads by itself: hold `lock`."""

    def __init__(self, source: Any, aliases: Mapping[str, str], fast: bool) -> None:
        self.source, self.owl = load(source)
        self.lock = threading.RLock()
        self.names = Names(self.owl, self.source, aliases)
        self.english = English(self.names)
        self._tableau, self._fast = Tableau(), fast
        # Sorted, so that every run numbers the axioms alike.
        stated = sorted({axiom.getAxiomWithoutAnnotations() for axiom in self.owl.getLogicalAxioms()}, key=str)
        self.axioms = [axiom_formula(axiom) for axiom in stated]
        assertion_types = set(owlapi("model.AxiomType").ABoxAxiomTypes)
        is_assertion = {axiom: axiom.owl.getAxiomType() in assertion_types for axiom in self.axioms}
        self.general = [axiom for axiom in self.axioms if not is_assertion[axiom]]
        self._assertions = [axiom for axiom in self.axioms if is_assertion[axiom]]
        self.unsatisfiable = check_ontology(self.source, self.axioms, self.names, self._tableau)
        self._answerers: list[Answerer] = []
        # One formula for each expression, however it is spelt.
        self._formula_of = cache(class_formula)
        self.expression = cache(lambda text: self._formula_of(self.names.parse(text)))
        self.render = cache(lambda formula: self.names.render(formula.owl))

    def answerer(self, concepts: Sequence[Formula], targets: Sequence[Formula]) -> Answerer:
        """One that covers these expressions. A recent one is reused, with all that it has learnt."""
        for answerer in self._answerers:
            theory = answerer.theory
            if all(concept in theory.concepts for concept in concepts) and all(t in theory.targets for t in targets):
                return answerer
        concepts, targets = list(dict.fromkeys(concepts)), list(dict.fromkeys(targets))
        axioms = module(self.general, self._assertions, [*concepts, *targets])
        theory = Theory(axioms, concepts, targets, self._tableau, self._fast)
        out_of_reach = cache(lambda target: self.out_of_reach(axioms, concepts, target, True))
        answerer = Answerer(theory, self.english, self.render, self._steps, out_of_reach)
        self._answerers = [answerer, *self._answerers[: _MOST_THEORIES - 1]]
        return answerer

    def share(self, concepts: Sequence[str], targets: Sequence[str]) -> None:
        """Prepare one theory for all these targets, so that each gains from the others."""
        with self.lock:
            self.answerer([self.expression(name) for name in concepts], [self.expression(name) for name in targets])

    def theory(self, concepts: Sequence[Formula], targets: Sequence[Formula] = ()) -> Theory:
        return self.answerer(concepts, targets).theory

    @cached_property
    def foundations(self) -> dict[str, set[str]]:
        """For each class, the classes in its sufficient conditions, in theirs, and so on."""
        classes = self.names.entities["class"].keys()
        direct: dict[str, set[str]] = {iri: set() for iri in classes}
        for axiom in self.general:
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

    @staticmethod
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

    def _steps(
        self, observations: Sequence[Statement], axioms: Sequence[Formula], conclusion: Statement, deadline: Deadline
    ) -> list[Statement]:
        return steps_between(observations, axioms, conclusion, self._formula_of, self._tableau, self._fast, deadline)
