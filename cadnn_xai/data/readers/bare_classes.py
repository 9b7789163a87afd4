"""The ontology for classes that come with none: it has the classes, and nothing else."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError, InputWarning
from ...logic.justify.ontology import Ontology, ontology_of_turtle
from ...logic.turtle import Turtle
from .class_folders import class_depth
from .layouts import LayoutReader
from .numbered_classes import with_class_names

_NAMES_OF_OWL = ("Thing", "Nothing")


def needs_ontology(path: Path) -> InputError:
    return InputError(
        f"{path}: labels need their ontology. Give it with --ontology FILE. If you have none, draft one from a table "
        "of attributes, with `cadnn-xai ontology TABLE --class-column NAME -o FILE.ttl`. If you have only a model and "
        "folders of images, `cadnn-xai discover` helps you to make that table."
    )


def ontology_of_folders(path: Path, classes: Sequence[str] | None) -> Ontology:
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # they come again as the data is loaded
        parts = LayoutReader(lambda _: False).splits(path).values() if path.is_dir() else ()
    if not parts or not all(part.from_folders for part in parts):
        raise needs_ontology(path)
    names: dict[str, None] = {}
    for part in parts:
        table, listed = with_class_names(
            part.table, heading := class_depth(part.table), lambda _: False, classes or (), part.class_list, True
        )
        names |= dict.fromkeys(filter(None, listed or table.column(heading)))
    return ontology_of_classes(list(names), path.resolve().name)


def ontology_of_classes(names: Sequence[str], title: str) -> Ontology:
    turtle = Turtle(title, "The names of the classes.", names)
    turtle.declare(names, {})
    turtle.disjoint(names)
    aliases = {name: turtle.iri(name) for name in names if name in _NAMES_OF_OWL}
    return ontology_of_turtle(str(turtle), title, aliases)
