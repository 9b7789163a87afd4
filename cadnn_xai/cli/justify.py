import gc
import sys
from pathlib import Path

import click

from . import shared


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
@shared.ignore_option
@click.option("--threshold", type=float, default=0.5, help="The probability from which a concept is observed to hold.")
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
    ignore: tuple[str, ...],
    threshold: float,
    time_limit: float,
    engine: str,
    as_json: bool,
) -> None:
    """Justify a target from observed concepts, with no network.

    Example: justify trains.owl --target TypeB --observe LongTrain=0.98 FreightTrain=0.95
    """
    if bool(observe) + bool(cases) + bool(table) != 1 or bool(cases) == (target is not None) or (more and not observe):
        raise click.UsageError("Give --target with --observe, --target with --table, or --cases alone.")
    gc.set_threshold(50_000)  # the default spends a tenth of a run on walking the reasoner's caches
    from ..io.progress import track
    from ..justify.cases import read_cases, read_observations
    from ..justify.ontology import Ontology

    observations = shared.truth_values([*observe, *more], "--observe")
    known = Ontology(ontology, aliases=aliases, engine=engine)
    images = None
    if cases:
        rows = read_cases(cases, known)
    elif table:
        images, rows = read_observations(table, known, str(target), ignore)
    else:
        rows = iter([(str(target), observations)])
    answers = known.justify_all(rows, threshold=threshold, time_limit=time_limit)
    shared.print_explanations(answers if sys.stdout.isatty() else track(answers, "Justifying"), images, as_json)
