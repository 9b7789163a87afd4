"""The English for a table's names, with what only the table knows: which are attributes, and under which heading."""

from ..logic.checklists import Checklist
from ..logic.justify import attributes
from ..logic.justify.words import is_adjective, words
from .columns import AttributeColumn


def checklist_names(checklist: Checklist, of_class: str) -> tuple[str, str]:
    """Its own, and its opposite's."""
    least, signs = checklist.least, f"of the {len(checklist.signs)} signs of {of_class}"
    enough = "all" if least == len(checklist.signs) else f"at least {least}"
    return f"{enough} {signs}", f"{'none' if least == 1 else f'at most {least - 1}'} {signs}"


def checklist_wording(name: str) -> str:
    count, signs_of, of_class = name.partition(" signs of ")
    return f"it shows {count}{signs_of}'{words(of_class)}'" if signs_of else f"it has some {words(name[4:])}"


def attribute_wordings(column: AttributeColumn) -> dict[str, str]:
    are_drawn = column.exclusive and attributes.are_markings(column.values())
    return {
        name: attributes.marking(value)
        if are_drawn and not is_adjective(value)
        else attributes.column_value(name) or attributes.any_attribute(words(name))
        for name, value in zip(column.rows, column.values(), strict=True)
    }


def class_wordings(classes: AttributeColumn) -> dict[str, str]:
    """Most classes need none: "it is a ..." fits them."""
    titles = {name: words(name) for name in classes.rows}
    if not attributes.are_titles(titles.values()):
        return {}
    return {name: attributes.titled(title, classes.heading) for name, title in titles.items()}
