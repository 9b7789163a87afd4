"""One loaded ontology. Its Java objects stay here, and the rest of the package knows them by their `Formula`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from ...errors import warn
from ..deadline import Deadline, OutOfTime
from ..terms import Formula, Statement
from . import datatypes
from .documents import Document
from .hermit import Hermit, ask
from .jvm import java_set, owlapi
from .loading import load, owl_xml
from .names import Names
from .translation import axiom_formula, class_formula

_SECONDS_FOR_CLASSES = 10


class OwlStore:
    """Not safe across threads. `general` and `assertions` part `axioms` into the TBox and RBox, and the ABox."""

    def __init__(self, source: object, aliases: Mapping[str, str]) -> None:
        self.source, self._ontology = load(source)
        self.names = Names(self._ontology, self.source, aliases)
        self._hermit = Hermit()
        self._objects: dict[Formula, Any] = {}
        # Sorted, so that every run numbers the axioms alike.
        stated = sorted({axiom.getAxiomWithoutAnnotations() for axiom in self._ontology.getLogicalAxioms()}, key=str)
        self.axioms = [self._keep(axiom_formula(axiom), axiom) for axiom in stated]
        assertion_types = set(owlapi("model.AxiomType").ABoxAxiomTypes)
        is_assertion = {axiom: self._objects[axiom].getAxiomType() in assertion_types for axiom in self.axioms}
        self.general = [axiom for axiom in self.axioms if not is_assertion[axiom]]
        self.assertions = [axiom for axiom in self.axioms if is_assertion[axiom]]
        self._formula_of = cache(lambda owl: self._keep(class_formula(owl), owl))
        self.parse: Callable[[str], Formula] = cache(lambda text: self._formula_of(self.names.parse(text)))
        self.render: Callable[[Formula], str] = cache(lambda formula: self.names.render(self._objects[formula]))

    def _keep(self, formula: Formula, owl: Any) -> Formula:
        self._objects[formula] = owl
        return formula

    def exactly_one(self, options: Sequence[Formula]) -> Formula:
        """The expression for being in one of these, and in no other. Halving keeps it short for many options."""
        factory = self._hermit.factory

        def among(own: Sequence[Any]) -> Any:
            if len(own) == 1:
                return own[0]
            halves = own[: len(own) // 2], own[len(own) // 2 :]
            sides = [
                factory.getOWLObjectIntersectionOf(
                    java_set([among(inside), *map(factory.getOWLObjectComplementOf, outside)])
                )
                for inside, outside in (halves, halves[::-1])
            ]
            return factory.getOWLObjectUnionOf(java_set(sides))

        return self._formula_of(among([self._objects[option] for option in options]))

    def are_complements(self, one: Formula, other: Formula) -> bool:
        return bool(self._objects[one] == self._objects[other].getComplementNNF())

    def mentioned_in(self, axioms: Iterable[Formula]) -> list[Formula]:
        """The named classes and the `some` restrictions in these axioms."""
        parts = {
            part
            for axiom in axioms
            for part in self._objects[axiom].getNestedClassExpressions()
            if not part.isAnonymous() or part.getClassExpressionType().getName() == "ObjectSomeValuesFrom"
        }
        return [self._formula_of(part) for part in sorted(parts, key=str)]

    def consistent(self, axioms: Iterable[Formula], statements: Iterable[Statement], deadline: Deadline) -> bool:
        """HermiT's answer for these axioms, beside these statements about one new individual."""
        asserted = [self._hermit.assertion(self._objects[expression], holds) for expression, holds in statements]
        return self._hermit.consistent([*(self._objects[axiom] for axiom in axioms), *asserted], deadline)

    def unsatisfiable_classes(self, deadline: Deadline) -> tuple[str, ...] | None:
        """The classes that can have no member, or None if the whole ontology is inconsistent."""
        with self._hermit.reasoner((self._objects[axiom] for axiom in self.axioms), deadline) as reasoner:
            if not ask(reasoner, reasoner.isConsistent):
                return None
            deadline, empty = Deadline(_SECONDS_FOR_CLASSES), []
            try:
                for iri, entity in sorted(self.names.entities["class"].items()):
                    deadline.check()
                    if not entity.isBuiltIn() and not ask(reasoner, reasoner.isSatisfiable, entity):
                        empty.append(self.names.display(iri))
            except OutOfTime:
                warn(
                    f"{self.source}: {_SECONDS_FOR_CLASSES} seconds were too few to check that every class can have "
                    "a member."
                )
        return tuple(empty)

    def foreign_datatypes(self) -> list[str]:
        """Those that the axioms use, and that neither OWL 2 nor the ontology defines."""
        used = set().union(*(axiom.symbols for axiom in self.axioms if axiom.terms is None))
        definitions = self._ontology.getAxioms(owlapi("model.AxiomType").DATATYPE_DEFINITION)
        defined = {axiom.getDatatype() for axiom in definitions}
        return [
            iri
            for iri, datatype in self.names.entities["datatype"].items()
            if iri in used and datatype not in defined and not datatype.isTopDatatype()
            if datatypes.value_space(("datatype", iri, ())) is None
        ]

    def document(self) -> Document:
        """The ontology with its imports, as OWL/XML."""
        return Document(self.source, "urn:cadnn-xai:copy", "owlxml", owl_xml(self._ontology))
