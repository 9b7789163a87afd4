"""The public face of reasoning: an OWL ontology, and the questions that can be put to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from ...errors import InputError, listing, require_positive
from ...io.files import PathLike
from ...observations import THRESHOLD, Value, as_probability, observed
from ..deadline import Deadline
from ..knowledge_base import KnowledgeBase
from ..owl.documents import Document, document_of
from ..turtle import NAMESPACE
from .english import English
from .explanation import Explanation
from .inquiry import TIME_LIMIT, AnswerRules, Case, Inquiry
from .phrasing import WORDING_TAG, Phrasing
from .relevance import can_entail, relevance

_SECONDS_FOR_REACH = 5


class OwlreadyOntology(Protocol):
    def indirectly_imported_ontologies(self) -> Iterable[Any]: ...


class Ontology(KnowledgeBase):
    """An OWL 2 DL ontology with its imports, loaded without the network. One can be shared between threads.

    Wherever a method takes a class, it may be a short name, a label, an exact synonym, an OBO identifier, an IRI, an
    alias or a Manchester expression.

    Args:
        source: an owlready2 ontology, or a file in RDF/XML, OWL/XML, Turtle, JSON-LD, OBO, functional or Manchester
            syntax. It may be OWL, RDFS or SKOS.
        aliases: names of your own for class expressions, such as `{"PassengerCar": "has some PassengerCar"}`.
        engine: `fast` asks HermiT only what it cannot settle itself, and `hermit` asks it everything.
        skip_missing_imports: go on, with a warning, without an import that is not found.

    Attributes:
        classes: the names of the ontology's classes.

    >>> import cadnn_xai as cx
    >>> from pathlib import Path
    >>> _ = Path("signs.ofn").write_text(
    ...     "Prefix(:=<http://example.org/#>) Ontology(SubClassOf(ObjectIntersectionOf(:Red :Octagon) :StopSign))"
    ... )
    >>> ontology = cx.Ontology("signs.ofn")
    >>> ontology.justify("stop sign", {"Red": 0.9, "Octagon": True}).status
    'justified'
    >>> ontology.complete_labels({"Red": True, "StopSign": False})
    {'Red': True, 'StopSign': False, 'Octagon': False}
    """

    def __init__(
        self,
        source: PathLike | OwlreadyOntology | Document,
        *,
        aliases: Mapping[str, str] | None = None,
        engine: str = "fast",
        skip_missing_imports: bool = False,
    ) -> None:
        super().__init__(source, aliases=aliases, engine=engine, skip_missing_imports=skip_missing_imports)
        phrasing = Phrasing(self, self._store.names.tagged(WORDING_TAG), self._outline)
        self._english = English(self, phrasing)
        self.inquiry = Inquiry(self, self._outline, self._english)

    def clause(self, name: str, holds: bool) -> str:
        """In English, that the image is in this class, or is not."""
        return self._english.clause(self.expression(name), holds)

    def justify(
        self,
        target: str,
        observations: Mapping[str, Value],
        *,
        threshold: float = THRESHOLD,
        time_limit: float = TIME_LIMIT,
        reading: str = "threshold",
        reasons: int | str = "all",
        one_of: Sequence[str] | None = None,
        why_not: str | None = None,
    ) -> Explanation:
        """The justifications of `target`, or of its negation, by the ontology and the observations.

        Args:
            observations: by concept, a bool, a probability (true from `threshold` up), or None or NaN for unknown.
            time_limit: after this many seconds the answer so far is returned, with `complete` false.
            reading: `joint` takes the most probable values that the ontology allows, and gives `support`. Concepts
                that it declares disjoint are one choice, if their probabilities sum to no more than 1.
            reasons: how many justifications to find, those with the fewest observations first.
            one_of: classes of which exactly one is assumed to hold.
            why_not: a class to rule out, by the fewest observations.
        """
        rules = AnswerRules(threshold, time_limit, reading, reasons, one_of)
        return next(self.inquiry.answers([Case(target, observations, why_not)], rules))

    def justify_all(
        self,
        cases: Iterable[tuple[str, Mapping[str, Value]]],
        *,
        threshold: float | Mapping[str, float] = THRESHOLD,
        time_limit: float = TIME_LIMIT,
        reading: str = "threshold",
        reasons: int | str = "all",
        one_of: Sequence[str] | None = None,
        why_not: str | None = None,
    ) -> Iterator[Explanation]:
        """`justify` for each (target, observations), lazily and in order. `threshold` may be given by concept."""
        rules = AnswerRules(threshold, time_limit, reading, reasons, one_of)
        return self.inquiry.answers((Case(target, observations, why_not) for target, observations in cases), rules)

    def children(self, name: str) -> list[str]:
        """The classes that the ontology states to be directly below this one. Inferred ones are left out.

        >>> import cadnn_xai as cx
        >>> cx.make_trains(1).ontology.children("TypeA")
        ['EmptyTrain', 'WarTrain']
        """
        return super().children(name)

    def complete_labels(self, labels: Mapping[str, Value], *, names: Sequence[str] | None = None) -> dict[str, bool]:
        """The labels that follow from the given ones, among `names` (by default, every class) and the given ones.

        A name that neither follows nor is refuted is left out. Labels that clash raise `InputError`.
        """
        wanted = list(dict.fromkeys([*labels, *(self.classes if names is None else names)]))
        given = {name: observed(as_probability(name, value)) for name, value in labels.items()}
        values = self.consequences(given, wanted)
        if values is None:
            raise InputError(f"The labels clash with {self.source}: {self.clash(given)}")
        return {name: value for name, value in zip(wanted, values, strict=True) if value is not None}

    def relevance(
        self, target: str, concepts: Sequence[str], *, background: str | None = None, time_limit: float = TIME_LIMIT
    ) -> dict[str, bool | None]:
        """For each concept, whether it is relevant to `target`; None where the time limit came first.

        A concept is relevant if observing it, or its absence, can tip consistent observations of the other concepts
        into entailing the target or its negation. `background` is a class that every image is assumed to be in.
        """
        require_positive(time_limit=time_limit)
        assumed = None if background is None else self.expression(background)
        formulas, goal = self.distinct(concepts), self.expression(target)
        with self.theory(formulas, [goal, *([assumed] if assumed else [])]) as theory:
            verdicts = relevance(theory, formulas, goal, assumed, Deadline(time_limit))
        return dict(zip(concepts, verdicts, strict=True))

    def unreachable(self, classes: Sequence[str], concepts: Sequence[str]) -> list[str]:
        """Warnings, as sentences, of the classes that no observations of these concepts can justify, or can refute."""
        sentences = []
        formulas, targets = self.distinct(concepts), dict(zip(classes, self.distinct(classes), strict=True))
        with self.theory(formulas, list(targets.values())) as theory:
            for holds, verb in ((True, "justify"), (False, "refute")):
                deadline = Deadline(_SECONDS_FOR_REACH)
                never = [c for c in classes if can_entail(theory, formulas, targets[c], holds, deadline) is False]
                if never:
                    sentences.append(
                        f"These concepts can never {verb} {listing(never)}. Add concepts or axioms that do."
                    )
        return sentences


OntologySource = Ontology | PathLike | OwlreadyOntology


def as_ontology(source: OntologySource) -> Ontology:
    return source if isinstance(source, Ontology) else Ontology(source)


def ontology_of_turtle(text: str, name: str, aliases: Mapping[str, str] | None = None) -> Ontology:
    """For an ontology that we drafted. Errors call it `name`."""
    return Ontology(document_of(text.encode(errors="replace"), name, NAMESPACE), aliases=aliases)
