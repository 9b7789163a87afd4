import sys
from pathlib import Path
from typing import Any

import click

from .shared import data_flags, flags
from .shared.help import Verb
from .shared.printing import print_explanations
from .shared.values import PATH, names, truth_values


@click.command(
    "justify",
    cls=Verb,
    first=["--target", "--observe"],
    example="trains.owl --target TypeB --observe LongTrain=0.98 FreightTrain=0.95",
)
@click.argument("ontology", type=PATH)
@click.argument("more", nargs=-1, metavar="")
@click.option("--target", metavar="EXPR", help="The class to justify, or an expression such as 'not TypeA'.")
@click.option(
    "--observe", multiple=True, metavar="NAME[=VALUE]...", help="A concept, with true, false, a probability or unknown."
)
@click.option("--cases", type=PATH, metavar="FILE.jsonl", help="A target and its observations on each line.")
@click.option("--table", type=PATH, metavar="FILE.csv", help="A column for each concept, and a row for each image.")
@data_flags.of_source("aliases", "skip_missing_imports", "ignore")
@click.option(
    "--threshold",
    type=float,
    metavar="X",
    default=0.5,
    help="The probability from which a concept is observed to hold.",
)
@flags.answers("threshold", "all")
@click.option("--one-of", callback=names, metavar="A,B", help="Assume that exactly one of these classes holds.")
@flags.time_limit
@click.option(
    "--engine",
    type=click.Choice(["fast", "hermit"]),
    default="fast",
    help="The reasoner. hermit is slower, and gives the same answers.",
)
@flags.json
def command(
    ontology: Path,
    more: tuple[str, ...],
    target: str | None,
    observe: tuple[str, ...],
    cases: Path | None,
    table: Path | None,
    aliases: dict[str, str],
    skip_missing_imports: bool,
    ignore: tuple[str, ...],
    one_of: list[str] | None,
    engine: str,
    as_json: bool,
    **rules: Any,
) -> None:
    """Justify a target from observed concepts, with no network.

    For many cases at once, give --table or --cases in place of --observe.
    """
    if bool(observe) + bool(cases) + bool(table) != 1 or bool(cases) == (target is not None) or (more and not observe):
        raise click.UsageError("Give --target with --observe, --target with --table, or --cases alone.")
    from ..io.progress import track
    from ..logic.justify.cases import once_each, read_cases, read_observations
    from ..logic.justify.ontology import Ontology

    observations = truth_values([*observe, *more], "--observe")
    known = Ontology(ontology, aliases=aliases, engine=engine, skip_missing_imports=skip_missing_imports)
    one_of = one_of and known.expanded(one_of)
    images = None
    if cases:
        rows = read_cases(cases, known, one_of)
    elif table:
        images, rows = read_observations(table, known, str(target), ignore, one_of or ())
    else:
        rows = iter([(str(target), observations)])
    answers = once_each(rows, lambda distinct: known.justify_all(distinct, one_of=one_of, **rules))
    print_explanations(answers if sys.stdout.isatty() else track(answers, "Justifying"), images, as_json)
