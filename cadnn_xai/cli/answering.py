"""The options that say how `justify` and `explain` answer."""

from collections.abc import Callable

import click

from ..errors import InputError


def _reasons(_: object, __: object, text: str | None) -> int | str | None:
    if text is None or text.lower() == "all":
        return text and "all"
    if not text.isdecimal() or not int(text):
        raise InputError(f"--reasons is {text!r}. Give a number from 1 up, or all.")
    return int(text)


def options(reading: str | None, reasons: str | None) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """A default of None leaves the choice to the explainer."""
    own = "" if reading else " By default as the explainer was saved."
    added = [
        click.option(
            "--reading",
            type=click.Choice(["threshold", "joint"]),
            default=reading,
            help=f"Cut each concept alone, or take the most probable values that the ontology allows.{own}",
        ),
        click.option(
            "--reasons",
            default=reasons,
            callback=_reasons,
            metavar="N|all",
            help=f"How many justifications to give, those with the fewest observations first.{own}",
        ),
        click.option("--why-not", metavar="EXPR", help="A class to rule out, by the fewest observations."),
    ]
    return lambda verb: added[0](added[1](added[2](verb)))
