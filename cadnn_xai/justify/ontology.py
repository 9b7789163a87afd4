"""The public face of reasoning: an OWL ontology, and the questions that can be put to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, Protocol

from ..errors import InputError, listing, require_positive
from ..io.files import PathLike
from ..ontology.deadline import Deadline
from ..ontology.knowledge_base import KnowledgeBase
from ..scores import THRESHOLD, Value, as_probability, observed, require_thresholds
from .answering import Answerer, Observation
from .english import English
from .explanation import Explanation
from .relevance import can_entail, relevance

TIME_LIMIT = 30.0
_SECONDS_FOR_REACH = 5
_MOST_ANSWERERS = 8


class OwlreadyOntology(Protocol):
    def indirectly_imported_ontologies(self) -> Iterable[Any]: ...


class Ontology(KnowledgeBase):
    """An OWL 2 DL ontology with its imports, loaded without the network. One can be shared between threads.

    Wherever a method takes a class, it may be a short name, a label, an IRI, an alias or a Manchester expression.

    Args:
        source: a file in RDF/XML, OWL/XML, Turtle, functional or Manchester syntax, or an owlready2 ontology.
        aliases: names of your own for class expressions, such as `{"PassengerCar": "has some PassengerCar"}`.
        engine: `fast` searches by SAT and has HermiT confirm; `hermit` asks HermiT everything. Their answers agree.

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
        self, source: PathLike | OwlreadyOntology, *, aliases: Mapping[str, str] | None = None, engine: str = "fast"
    ) -> None:
        super().__init__(source, aliases=aliases, engine=engine)
        self._answerer = lru_cache(_MOST_ANSWERERS)(partial(Answerer, english=English(self)))

    def justify(
        self,
        target: str,
        observations: Mapping[str, Value],
        *,
        threshold: float = THRESHOLD,
        time_limit: float = TIME_LIMIT,
    ) -> Explanation:
        """Every justification of `target`, or of its negation, by the ontology and the observations.

        An observation is a bool, a probability (true from `threshold` up), or None or NaN for unknown. After
        `time_limit` seconds the answer so far is returned, with `complete` false.
        """
        return next(self.justify_all([(target, observations)], threshold=threshold, time_limit=time_limit))

    def justify_all(
        self,
        cases: Iterable[tuple[str, Mapping[str, Value]]],
        *,
        threshold: float | Mapping[str, float] = THRESHOLD,
        time_limit: float = TIME_LIMIT,
    ) -> Iterator[Explanation]:
        """`justify` for each (target, observations), lazily and in order. `threshold` may be given by concept."""
        require_positive(time_limit=time_limit)
        named, usual = (threshold, THRESHOLD) if isinstance(threshold, Mapping) else ({}, threshold)
        require_thresholds([usual, *named.values()])
        thresholds = dict(zip(self.distinct(named), named.values(), strict=True))
        names: tuple[str, ...] | None = None
        for target, observations in cases:
            if not isinstance(observations, Mapping):
                raise InputError(f"Observations map each concept's name to its value, but they are {observations!r}.")
            if names != tuple(observations):
                names = tuple(observations)
                concepts = self.distinct(names)
                cuts = [thresholds.get(concept, usual) for concept in concepts]
            row = []
            for (name, value), concept, cut in zip(observations.items(), concepts, cuts, strict=True):
                p = as_probability(name, value)
                row.append(Observation(name, concept, observed(p, cut), 0.5 if p is None else p))
            goal = self.expression(target)
            with self.theory(concepts, [goal]) as theory:
                explanation = self._answerer(theory).explain(target, goal, row, Deadline(time_limit))
            yield explanation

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
            found = relevance(theory, formulas, goal, assumed, Deadline(time_limit))
        return dict(zip(concepts, found, strict=True))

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
