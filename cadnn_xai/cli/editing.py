"""The options that give `map`, `train` and `evaluate` edited pictures."""

from collections.abc import Callable

import click

from . import shared


def options(verb: Callable[..., None]) -> Callable[..., None]:
    edit = click.option(
        "--edit",
        multiple=True,
        metavar='"NAME: A=false, B=true"',
        help="An edit of the picture, and what it does to concepts. NAME is grey, hue, brightness, contrast, blur, "
        "flip, flip-vertical, hide, or FILE.py:FUNCTION, which is run.",
    )
    pairs = click.option(
        "--pairs", type=shared.PATH, metavar="TABLE", help="Your own pairs, in the columns before, after and change."
    )
    return edit(pairs(verb))
