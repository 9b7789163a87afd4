import gc
import sys
from pathlib import Path
from typing import Any

import click

from . import answering, shared


@click.command("justify")
@click.argument("ontology", type=shared.PATH)
@click.argument("more", nargs=-1, metavar="")
@click.option("--target", metavar="EXPR", help="The class to justify, or an expression such as 'not TypeA'.")
@click.option(
    "--observe", multiple=True, metavar="NAME[=VALUE]...", help="A concept, with true, false, a probability or unknown."
)
@click.option("--cases", type=shared.PATH, metavar="FILE.jsonl", help="A target and its observations on each line.")
@click.option(
    "--table", type=shared.PATH, metavar="FILE.csv", help="A column for each concept, and a row for each image."
)
@shared.alias_option
@shared.imports_option
@shared.ignore_option
@click.option("--threshold", type=float, default=0.5, help="The probability from which a concept is observed to hold.")
@answering.options("threshold", "all")
@click.option(
    "--one-of", callback=shared.names, metavar="A,B,...", help="Assume that exactly one of these classes holds."
)
@shared.time_limit_option
@click.option(
    "--engine",
    type=click.Choice(["fast", "hermit"]),
    default="fast",
    help="hermit is slower, and gives the same answers.",
)
@shared.json_option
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

    Example: justify trains.owl --target TypeB --observe LongTrain=0.98 FreightTrain=0.95
    """
    if bool(observe) + bool(cases) + bool(table) != 1 or bool(cases) == (target is not None) or (more and not observe):
        raise click.UsageError("Give --target with --observe, --target with --table, or --cases alone.")
    gc.set_threshold(50_000)  # the default spends a tenth of a run on walking the reasoner's caches
    from ..io.progress import track
    from ..logic.justify.cases import once_each, read_cases, read_observations
    from ..logic.justify.ontology import Ontology

    observations = shared.truth_values([*observe, *more], "--observe")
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
    shared.print_explanations(answers if sys.stdout.isatty() else track(answers, "Justifying"), images, as_json)
