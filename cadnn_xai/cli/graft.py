from typing import Any

import click

from . import map as map_verb
from .shared.help import Verb


@click.command("graft", cls=Verb, params=list(map_verb.command.params), first=map_verb.FIRST, example=map_verb.EXAMPLE)
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Rebuild a classifier that you have, so that concepts decide its classes.

    It turns MODEL, a trained classifier, into a faithful CADNN, and saves that as an explainer. It takes what
    `map` takes.

    A few images need concept labels, and the classifier teaches on the others. Where the
    ontology settles the class, the concepts decide it; elsewhere the classifier does. MODEL is not changed.
    """
    context.invoke(map_verb.command, graft=True, **options)
