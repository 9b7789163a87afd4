"""The English for a table's names, with what only the table knows: which are attributes, and under which heading."""

from ..logic.justify import attributes
from ..logic.justify.words import is_adjective, words
from .columns import AttributeColumn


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
