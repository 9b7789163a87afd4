"""One loaded ontology: its axioms and expressions as formulas, how they are written, and HermiT's word on them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from ...errors import InputError
from ..datatypes.values import LANGUAGE_RANGE, PATTERN, is_standard
from ..deadline import Deadline, Untrusted
from ..terms import Formula, Statement, Term, fold
from . import hermit
from .documents import Document
from .loading import load
from .names import NameIndex
from .profile import outside_dl
from .structure import Node, OwlContent, entities_in, make, parts_of
from .syntaxes.functional import write_functional
from .translation import Translator

_IMAGE = ("NamedIndividual", "urn:cadnn-xai:image")


def _is_assertion(axiom: Formula) -> bool:
    return bool(axiom.source[0].endswith(("Assertion", "Individual", "Individuals")))


def _normal(term: Term, holds: bool = True) -> Term:
    """The same for expressions that differ only in where negations stand, and in the order of operands."""

    def of_atom(atom: Term, holds: bool) -> Term:
        return holds, (*atom[:3], _normal(atom[3])) if atom[0] in ("min", "values") else atom

    return fold(term, of_atom, lambda parts: ("and", frozenset(parts)), lambda parts: ("or", frozenset(parts)), holds)


class OwlStore:
    """`general` and `assertions` part `axioms` into the TBox and RBox, and the ABox."""

    def __init__(self, source: object, aliases: Mapping[str, str], skip_missing_imports: bool = False) -> None:
        self.source, self._content = load(source, skip_missing_imports)
        self.names = NameIndex(self._content, self.source, aliases)
        self._translator = Translator(self._content.axioms)
        self.axioms = list(map(self._translator.axiom, self._content.axioms))
        self.general = [axiom for axiom in self.axioms if not _is_assertion(axiom)]
        self.assertions = list(filter(_is_assertion, self.axioms))
        self.axiom_of = self._translator.axiom
        self.formula_of: Callable[[Node], Formula] = cache(self._translator.expression)
        self.render: Callable[[Formula], str] = cache(lambda formula: self.names.render(formula.source))

    def parse(self, text: str) -> Formula:
        formula = self.formula_of(self.names.parse(text))
        if formula.flaw:
            raise InputError(f"In {text!r}, {formula.flaw}. Correct it.")
        return formula

    def exactly_one(self, options: Sequence[Formula]) -> Formula:
        """The expression for being in one of these, and in no other. Halving keeps it short for many options."""

        def among(nodes: Sequence[Node]) -> Node:
            if len(nodes) == 1:
                return nodes[0]
            halves = nodes[: len(nodes) // 2], nodes[len(nodes) // 2 :]
            sides = [
                make("ObjectIntersectionOf", [among(inside), *(("ObjectComplementOf", other) for other in outside)])
                for inside, outside in (halves, halves[::-1])
            ]
            return make("ObjectUnionOf", sides)

        return self.formula_of(among([option.source for option in options]))

    def are_complements(self, one: Formula, other: Formula) -> bool:
        if one.terms is None or other.terms is None:
            return one.source == ("ObjectComplementOf", other.source) or other.source == (
                "ObjectComplementOf",
                one.source,
            )
        return _normal(one.terms[0]) == _normal(other.terms[0], False)

    def mentioned_in(self, axioms: Iterable[Formula]) -> list[Formula]:
        """The named classes and the `some` restrictions in these axioms."""
        parts = {part for axiom in axioms for part in parts_of(axiom.source)}
        formulas = map(self.formula_of, sorted(node for node in parts if node[0] in ("Class", "ObjectSomeValuesFrom")))
        return [formula for formula in formulas if not formula.flaw]

    def flaws(self, formulas: Sequence[Formula]) -> dict[Formula, str]:
        """Those of them that HermiT cannot be given, each with the reason."""
        return outside_dl(formulas) | {formula: formula.flaw for formula in formulas if formula.flaw}

    def consistent(self, axioms: Iterable[Formula], statements: Iterable[Statement], deadline: Deadline) -> bool:
        """HermiT's answer for these axioms, beside these statements about one new individual.

        What it cannot read is left out. A clash then still stands, but finding none raises `Untrusted`.
        """
        axioms, statements = list(axioms), list(statements)
        formulas = [*axioms, *(expression for expression, _ in statements)]
        flaws = self.flaws(formulas)
        nodes = [axiom.source for axiom in axioms if axiom not in flaws and axiom.terms != ()]
        nodes += [
            ("ClassAssertion", expression.source if holds else ("ObjectComplementOf", expression.source), _IMAGE)
            for expression, holds in statements
            if expression not in flaws
        ]
        try:
            if not hermit.consistent(nodes, self._translator, deadline):
                return False
        except hermit.Unsettled as cause:
            # Name the likeliest cause: a pattern, or else what only HermiT can read.
            suspect = min(formulas, key=lambda candidate: (not _has_pattern(candidate), candidate.terms is not None))
            flaws = {suspect: str(cause)}
        for formula, flaw in flaws.items():
            raise Untrusted(f"It may depend on `{self.render(formula)}`, which was set aside: {flaw}.")
        return True

    def foreign_datatypes(self) -> list[str]:
        """Those that the axioms use, and that neither OWL 2 nor the ontology defines."""
        used = {
            part[2 if part[0] == "Literal" else 1]
            for axiom in self.axioms
            for part in parts_of(axiom.source)
            if part[0] in ("Datatype", "Literal")
        }
        return sorted(iri for iri in used if not is_standard(iri) and not self._translator.defines(("Datatype", iri)))

    def document(self, axioms: Sequence[Formula] | None = None, beside: Sequence[Formula] = ()) -> Document:
        """The ontology with its imports. Or only some of its axioms, with the names in those and in `beside`."""
        content = self._content
        if axioms is not None:
            nodes = [axiom.source for axiom in axioms]
            nodes += [axiom for axiom in content.axioms if axiom[0] == "DatatypeDefinition"]
            entities = set().union(*map(entities_in, (*nodes, *(formula.source for formula in beside))))
            content = OwlContent(nodes, entities, content.names, content.prefixes)
        iris = {iri for _, iri in content.entities}
        names = [name for name in content.names if name[0] in iris]
        text = write_functional(OwlContent(content.axioms, content.entities, names, content.prefixes))
        return Document(self.source, "urn:cadnn-xai:copy", "functional", text)


def _has_pattern(formula: Formula) -> bool:
    return any(
        part[0] == "FacetRestriction" and part[1] in (PATTERN, LANGUAGE_RANGE) for part in parts_of(formula.source)
    )
