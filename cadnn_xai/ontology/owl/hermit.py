"""Put questions to HermiT, within a deadline."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from ...errors import InputError
from ..deadline import Deadline, OutOfTime
from .jvm import JavaError, hermit, java_set, new_manager, owlapi

_LONGEST_MILLISECONDS = 10**10
_WORKER = ThreadPoolExecutor(1, "hermit")


def ask(reasoner: Any, question: Callable[..., Any], *arguments: Any) -> bool:
    """Call one of the reasoner's methods. The main thread only waits, since it cannot see Ctrl-C from inside Java."""
    if threading.current_thread() is not threading.main_thread():
        return bool(question(*arguments))
    answer = _WORKER.submit(question, *arguments)
    try:
        return bool(answer.result())
    finally:
        while not answer.done():
            reasoner.interrupt()
            wait([answer], timeout=0.05)


class Hermit:
    def __init__(self) -> None:
        self._manager = new_manager()
        self.factory = self._manager.getOWLDataFactory()
        self._subject = self.factory.getOWLNamedIndividual(owlapi("model.IRI").create("urn:cadnn-xai:image"))

    def assertion(self, expression: Any, holds: bool) -> Any:
        """The axiom that puts the observed individual in a class expression, or outside it."""
        stated = expression if holds else self.factory.getOWLObjectComplementOf(expression)
        return self.factory.getOWLClassAssertionAxiom(stated, self._subject)

    @contextmanager
    def reasoner(self, axioms: Iterable[Any], deadline: Deadline) -> Iterator[Any]:
        settings = hermit("Configuration")()
        settings.ignoreUnsupportedDatatypes = True
        settings.throwInconsistentOntologyException = False
        settings.individualTaskTimeout = int(min(deadline.check() * 1000 + 1, _LONGEST_MILLISECONDS))
        ontology = self._manager.createOntology(java_set(axioms))
        try:
            reasoner = hermit("Reasoner")(settings, ontology)
            try:
                yield reasoner
            finally:
                reasoner.dispose()
        except owlapi("reasoner.TimeOutException") as error:
            raise OutOfTime from error
        except JavaError as error:
            cause = " ".join(str(error.getMessage() or error).split())[:400]
            raise InputError(f"HermiT cannot reason with this: {cause} Keep to OWL 2 DL.") from error
        finally:
            self._manager.removeOntology(ontology)

    def consistent(self, axioms: Iterable[Any], deadline: Deadline) -> bool:
        with self.reasoner(axioms, deadline) as reasoner:
            return ask(reasoner, reasoner.isConsistent)
