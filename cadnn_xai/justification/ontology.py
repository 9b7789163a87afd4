"""The public face of reasoning: an OWL ontology, and the questions that can be put to it."""

import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError, listing, require_choice, require_positive
from .answering import Observation
from .documents import Document
from .explanation import Explanation
from .knowledge import Knowledge
from .loading import owl_xml
from .logic import Formula
from .relevance import can_entail, relevance
from .tableau import Deadline, OutOfTime

Value = bool | float | None
TIME_LIMIT = 30.0
MOST_CONCEPTS = 5_000
_SECONDS_FOR_REACH = 5


def as_probability(name: str, value: Any) -> float | None:
    if type(value) in (bool, float) and 0 <= value <= 1:  # nearly every value, and the checks below are slow
        return float(value)
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if value is None or (isinstance(value, numbers.Real) and value != value):
        return None
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name!r} is {value!r}. Give true, false, a probability from 0 to 1, or null for unknown.")
    return float(value)


def require_thresholds(thresholds: Iterable[Any]) -> None:
    for threshold in thresholds:
        if not (isinstance(threshold, numbers.Real) and 0 < float(threshold) < 1):
            raise InputError(f"A threshold lies between 0 and 1, but it is {threshold!r}.")


class Ontology:
    """An OWL 2 DL ontology with its imports, loaded without the network. One can be shared between threads.

    Wherever a method takes a class, it may be a short name, a label, an IRI, an alias or a Manchester expression.

    Args:
        source: a file in RDF/XML, OWL/XML, Turtle, functional or Manchester syntax, or an owlready2 ontology.
        aliases: names of your own for class expressions, such as `{"PassengerCar": "has some PassengerCar"}`.
        engine: `fast` searches by SAT and has HermiT confirm; `hermit` asks HermiT everything. Their answers agree.

    Attributes:
        classes: the names of the ontology's classes.
    """

    def __init__(self, source: Any, *, aliases: Mapping[str, str] | None = None, engine: str = "fast") -> None:
        require_choice("engine", engine, ("fast", "hermit"))
        self.aliases = dict(aliases or {})
        source = Path(source) if isinstance(source, str | os.PathLike) else source
        self.knowledge = Knowledge(source, self.aliases, engine == "fast")
        for alias in self.aliases:
            try:
                self.knowledge.expression(alias)
            except InputError as error:
                raise InputError(f"The alias {alias!r}: {error}") from error
        names = self.knowledge.names
        self.classes = tuple(
            sorted(names.display(iri) for iri, entity in names.entities["class"].items() if not entity.isBuiltIn())
        )

    def expression(self, name: str) -> Formula:
        if not isinstance(name, str):
            raise InputError(f"A class is named by text, but {name!r} was given.")
        with self.knowledge.lock:
            return self.knowledge.expression(name)

    def knows(self, name: str) -> bool:
        try:
            self.expression(name)
        except InputError:
            return False
        return True

    def distinct(self, names: Iterable[str]) -> list[Formula]:
        """The expressions for some names, no two of which may mean the same."""
        if isinstance(names, str):
            raise InputError(f"Give a list of names, such as [{names!r}], not one string.")
        seen: dict[Formula, str] = {}
        for name in names:
            if (formula := self.expression(name)) in seen:
                raise InputError(f"{seen[formula]!r} and {name!r} are the same class. Keep one of them.")
            seen[formula] = name
            if len(seen) > MOST_CONCEPTS:
                raise InputError(f"There are more concepts than the limit of {MOST_CONCEPTS:,}. Choose fewer.")
        return list(seen)

    def justify(
        self, target: str, observations: Mapping[str, Value], *, threshold: float = 0.5, time_limit: float = TIME_LIMIT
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
        threshold: float | Mapping[str, float] = 0.5,
        time_limit: float = TIME_LIMIT,
    ) -> Iterator[Explanation]:
        """`justify` for each (target, observations), lazily and in order. `threshold` may be given by concept."""
        require_positive(time_limit=time_limit)
        named, usual = (threshold, 0.5) if isinstance(threshold, Mapping) else ({}, threshold)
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
                row.append(Observation(name, concept, None if p is None else p >= cut, 0.5 if p is None else p))
            goal = self.expression(target)
            with self.knowledge.lock:
                answerer = self.knowledge.answerer(concepts, [goal])
                explanation = answerer.explain(target, goal, row, Deadline(time_limit))
            yield explanation

    def complete_labels(self, labels: Mapping[str, Value], *, names: Sequence[str] | None = None) -> dict[str, bool]:
        """The labels that follow from the given ones, among `names` (by default, every class) and the given ones.

        A name that neither follows nor is refuted is left out. Labels that clash raise `InputError`.
        """
        wanted = list(dict.fromkeys([*labels, *(self.classes if names is None else names)]))
        values = self.consequences(labels, wanted)
        if values is None:
            raise InputError(f"The labels clash with {self.knowledge.source}: {self.clash(labels)}")
        return {name: value for name, value in zip(wanted, values, strict=True) if value is not None}

    def _known(self, labels: Mapping[str, Any], others: Sequence[str] = ()) -> tuple[Any, frozenset[int]]:
        theory = self.knowledge.theory([self.expression(name) for name in (*labels, *others)])
        values = {name: as_probability(name, value) for name, value in labels.items()}
        return theory, frozenset(
            theory.observation(self.expression(name), value >= 0.5)
            for name, value in values.items()
            if value is not None
        )

    def consequences(self, labels: Mapping[str, Any], names: Sequence[str]) -> list[bool | None] | None:
        """For each name, the value that the labels entail, if any. None if the labels clash."""
        with self.knowledge.lock:
            theory, known = self._known(labels, names)
            slots = [theory.concepts[self.expression(name)] for name in names]
            try:
                values: list[bool | None] | None = theory.consequences(known, slots, Deadline(10 * TIME_LIMIT))
            except OutOfTime:
                raise InputError(f"{self.knowledge.source}: one set of labels took too long to settle.") from None
        return values

    def clash(self, labels: Mapping[str, Any]) -> str:
        """One minimal set of these inconsistent labels, with the axioms at fault."""
        with self.knowledge.lock:
            theory, known = self._known(labels)
            items = theory.oracle.test(known | theory.oracle.axioms, Deadline(10 * TIME_LIMIT)).items
            stated = [
                name if holds else f"not {name}"
                for name in labels
                for holds in (True, False)
                if theory.observation(self.expression(name), holds) in items
            ]
            axioms = sorted(self.knowledge.render(theory.axioms[item - 1]) for item in items & theory.oracle.axioms)
        return f"{' and '.join(stated)} cannot hold" + (f", because {'; '.join(axioms)}." if axioms else ".")

    def relevance(
        self, target: str, concepts: Sequence[str], *, background: str | None = None, time_limit: float = TIME_LIMIT
    ) -> dict[str, bool | None]:
        """For each concept, whether it is relevant to `target`; None where the time limit came first.

        A concept is relevant if observing it, or its absence, can tip consistent observations of the other concepts
        into entailing the target or its negation. `background` is a class that every image is assumed to be in.
        """
        require_positive(time_limit=time_limit)
        assumed = None if background is None else self.expression(background)
        with self.knowledge.lock:
            found = relevance(
                self.knowledge, self.distinct(concepts), self.expression(target), assumed, Deadline(time_limit)
            )
        return dict(zip(concepts, found, strict=True))

    def unreachable(self, classes: Sequence[str], concepts: Sequence[str]) -> list[str]:
        """Warnings, as sentences, of the classes that no observations of these concepts can justify, or can refute."""
        sentences = []
        with self.knowledge.lock:
            formulas, targets = self.distinct(concepts), dict(zip(classes, self.distinct(classes), strict=True))
            self.knowledge.theory(formulas, list(targets.values()))
            for holds, verb in ((True, "justify"), (False, "refute")):
                deadline = Deadline(_SECONDS_FOR_REACH)
                never = [
                    c for c in classes if can_entail(self.knowledge, formulas, targets[c], holds, deadline) is False
                ]
                if never:
                    sentences.append(
                        f"These concepts can never {verb} {listing(never)}. Add concepts or axioms that do."
                    )
        return sentences

    def __reduce__(self) -> tuple[Any, ...]:
        """Travels to another process as its text, since Java objects cannot."""
        with self.knowledge.lock:
            document = Document(self.knowledge.source, "urn:cadnn-xai:copy", "owlxml", owl_xml(self.knowledge.owl))
        return partial(Ontology, aliases=self.aliases), (document,)


def as_ontology(source: Any) -> Ontology:
    return source if isinstance(source, Ontology) else Ontology(source)
