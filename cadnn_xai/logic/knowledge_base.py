"""A loaded ontology: its names, and what follows from labels. `Ontology` adds the questions that need justifying."""

import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypedDict

from ..errors import InputError, listing, require_choice
from .consistency import check_whole, refusal
from .deadline import Deadline, OutOfTime, Untrusted
from .engine.theory import Assumption, Theory
from .locality import Modules
from .names import loosely
from .outline import Outline
from .owl.store import OwlStore
from .terms import Formula

MOST_CONCEPTS = 5_000
_MOST_AXIOMS_SAVED_WHOLE = 2_000
_MOST_THEORIES = 8
_SECONDS_FOR_LABELS = 300
_SECONDS_FOR_A_MODULE = 5


class Vocabulary(Protocol):
    """How entities and expressions are written for a reader."""

    def label(self, iri: str) -> str | None: ...
    def display(self, iri: str) -> str: ...
    def render(self, formula: Formula) -> str: ...


class Contents(TypedDict):
    axioms: int
    classes: tuple[str, ...]
    labels: dict[str, str | None]
    properties: list[str]
    unsatisfiable: tuple[str, ...]
    checked: bool


class KnowledgeBase:
    """Every method can be called from any thread. Labels map a name to true, false, or None for unknown."""

    def __init__(
        self,
        source: object,
        *,
        aliases: Mapping[str, str] | None = None,
        engine: str = "fast",
        skip_missing_imports: bool = False,
    ) -> None:
        require_choice("engine", engine, ("fast", "hermit"))
        self.aliases, self.engine = dict(aliases or {}), engine
        self._lock = threading.RLock()
        source = Path(source) if isinstance(source, str | os.PathLike) else source
        self._store = OwlStore(source, self.aliases, skip_missing_imports)
        self.source = self._store.source
        self._modules = Modules(self._store.general, self._store.assertions)
        self._outline = Outline(self._store.general)
        self._is_checked, self._unsatisfiable = check_whole(self._store, engine == "fast")
        self._theories: list[Theory] = []
        self._expressions: dict[str, Formula] = {}
        self._choices: dict[tuple[str, ...], Assumption] = {}
        for alias in self.aliases:
            try:
                self.expression(alias)
            except InputError as error:
                raise InputError(f"The alias {alias!r}: {error}") from error
        self.classes: tuple[str, ...] = tuple(sorted(map(self.display, self._store.names.iris("Class"))))

    def __reduce__(self) -> tuple[Any, ...]:
        """Travels to another process as its text."""
        with self._lock:
            return partial(type(self), aliases=self.aliases, engine=self.engine), (self._store.document(),)

    def expression(self, name: str) -> Formula:
        """What a name means. Two names of one class give the same object."""
        if not isinstance(name, str):
            raise InputError(f"A class is named by text, but {name!r} was given.")
        if name not in self._expressions:  # a known name need not wait for another thread's search
            with self._lock:
                self._expressions[name] = self._store.parse(name)
        return self._expressions[name]

    def one_of(self, names: Sequence[str]) -> Assumption:
        """The assumption that an image is in exactly one of these classes."""
        if len(options := self.distinct(names)) < 2:
            raise InputError(f"Assuming one of some classes takes two or more, but they are {list(names)}. Name more.")
        if (key := tuple(names)) not in self._choices:
            with self._lock:
                text = f"Assumed: exactly one of {listing(names)}"
                self._choices[key] = Assumption(self._store.exactly_one(options), tuple(options), text)
        return self._choices[key]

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

    def canonical(self, name: str) -> str:
        """An alias as it was defined, a class by the name that outputs show, and an expression as OWL API writes it."""
        for alias in self.aliases:
            if loosely(alias) == loosely(name):
                return alias
        formula = self.expression(name)
        return self.display(formula.iri) if formula.iri else self.render(formula)

    def label(self, iri: str) -> str | None:
        return self._store.names.label(iri)

    def display(self, iri: str) -> str:
        return self._store.names.display(iri)

    def render(self, formula: Formula) -> str:
        """In Manchester syntax."""
        with self._lock:
            return self._store.render(formula)

    def are_complements(self, one: str, other: str) -> bool:
        with self._lock:
            return self._store.are_complements(self.expression(one), self.expression(other))

    def object_properties(self) -> list[str]:
        """As they are written in an expression."""
        with self._lock:
            return sorted(map(self._store.names.quoted, self._store.names.iris("ObjectProperty")))

    def axiom_texts(self) -> list[str]:
        return sorted(map(self.render, self._store.axioms))

    def contents(self) -> Contents:
        with self._lock:
            iris = self._store.names.iris
            return {
                "axioms": len(self._store.axioms),
                "classes": self.classes,
                "labels": {self.display(iri): self.label(iri) for iri in iris("Class")},
                "properties": sorted(map(self.display, iris("ObjectProperty") + iris("DataProperty"))),
                "unsatisfiable": self._unsatisfiable,
                "checked": self._is_checked,
            }

    def write(self, path: Path, needed: Sequence[str] | None = None) -> None:
        """In functional syntax, with its imports merged. Of a large one, only the module for the `needed` names."""
        with self._lock:
            if needed is None or len(self._store.axioms) <= _MOST_AXIOMS_SAVED_WHOLE:
                document = self._store.document()
            else:
                expressions = list(map(self.expression, [*needed, *self.aliases]))
                document = self._store.document(self._modules.self_contained(expressions), expressions)
            path.write_text(document.text, encoding="utf-8", newline="\n")

    def children(self, name: str) -> list[str]:
        if (parent := self.expression(name).iri) is None:
            raise InputError(f"{name!r} is an expression, so it has no stated children. Name one class.")
        if not (children := self._outline.children(parent)):
            raise InputError(f"{self.source} states no class to be below {name!r}. Name a more general class.")
        return sorted(map(self.display, children))

    def expanded(self, names: Sequence[str]) -> list[str]:
        """With each `children of NAME` replaced by those classes."""
        expanded = []
        for name in names:
            parent = re.fullmatch(r"(?i)children of (.+)", name)
            expanded += self.children(parent[1]) if parent and not self.knows(name) else [name]
        return expanded

    def rests_on(self, names: Sequence[str], others: Sequence[str]) -> dict[str, set[str]]:
        """For each name, the others that appear in its sufficient conditions, however indirectly."""
        every_class = frozenset(self._store.names.iris("Class"))
        classes = {name: self.expression(name).symbols & every_class for name in (*names, *others)}
        below = {name: self._outline.foundations(classes[name]) for name in names}
        return {name: {other for other in others if other != name and classes[other] & below[name]} for name in names}

    @contextmanager
    def theory(
        self,
        concepts: Sequence[Formula],
        targets: Sequence[Formula] = (),
        assumption: Assumption | None = None,
        deadline: Deadline | None = None,
    ) -> Iterator[Theory]:
        """A theory that covers these expressions, for this thread alone until the block ends.

        A recent one is reused, with all that it has learnt. Waiting for another thread counts toward `deadline`.
        """
        if not self._lock.acquire(timeout=min(deadline.check(), threading.TIMEOUT_MAX) if deadline else -1):
            raise OutOfTime
        try:
            for theory in self._theories:
                if theory.covers(concepts, targets, assumption):
                    break
            else:
                options = assumption.options if assumption else ()
                concepts, targets = list(dict.fromkeys(concepts)), list(dict.fromkeys([*targets, *options]))
                axioms = self._modules.for_question([*concepts, *targets])
                theory = Theory(axioms, concepts, targets, assumption, self._store, self.engine == "fast")
                if not self._is_checked:
                    self._check_module(theory, deadline or Deadline(_SECONDS_FOR_A_MODULE))
                self._theories = [theory, *self._theories[: _MOST_THEORIES - 1]]
            yield theory
        finally:
            self._lock.release()

    def _check_module(self, theory: Theory, deadline: Deadline) -> None:
        with suppress(OutOfTime):  # the question will then be undecided, or be answered by a model
            if not theory.test(frozenset(), deadline).satisfiable:
                core = theory.core(frozenset(), deadline)
                if not core & theory.assumed:
                    raise refusal(self.source, theory.axiom_texts(core))

    def prepare(self, concepts: Sequence[str], targets: Sequence[str], one_of: Sequence[str] | None = None) -> None:
        """Make one theory for all these targets, so that each gains from the others."""
        assumption = self.one_of(one_of) if one_of else None
        with self.theory(list(map(self.expression, concepts)), list(map(self.expression, targets)), assumption):
            pass

    def _literals(self, theory: Theory, labels: Mapping[str, bool | None]) -> dict[int, str]:
        return {
            theory.observation(self.expression(name), holds): name if holds else f"not {name}"
            for name, holds in labels.items()
            if holds is not None
        }

    def consequences(self, labels: Mapping[str, bool | None], names: Sequence[str]) -> list[bool | None] | None:
        """For each name, the value that the labels entail, if any. None if the labels clash."""
        wanted = list(map(self.expression, names))
        with self.theory([*map(self.expression, labels), *wanted]) as theory:
            known = frozenset(self._literals(theory, labels))
            try:
                return theory.consequences(known, wanted, Deadline(_SECONDS_FOR_LABELS))
            except Untrusted as cause:
                raise InputError(f"{self.source}: one set of labels cannot be settled. {cause}") from None
            except OutOfTime:
                raise InputError(f"{self.source}: one set of labels took too long to settle.") from None

    def clash(self, labels: Mapping[str, bool | None]) -> str:
        """One minimal set of these inconsistent labels, with the axioms at fault."""
        with self.theory(list(map(self.expression, labels))) as theory:
            stated = self._literals(theory, labels)
            core = theory.core(frozenset(stated), Deadline(_SECONDS_FOR_LABELS))
            axioms = theory.axiom_texts(core)
        cause = f", because {'; '.join(axioms)}." if axioms else "."
        return " and ".join(text for literal, text in stated.items() if literal in core) + " cannot hold" + cause
