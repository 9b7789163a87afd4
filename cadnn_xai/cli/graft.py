from typing import Any

import click

from . import map as map_verb


@click.command("graft", params=list(map_verb.command.params))
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Turn a trained Keras classifier into a faithful CADNN, and save it as an explainer.

    It takes what `map` takes. A few images need concept labels, and the classifier teaches on the others. Where the
    ontology settles the class, the concepts decide it; elsewhere the classifier does. MODEL is not changed.
    """
    context.invoke(map_verb.command, graft=True, **options)
