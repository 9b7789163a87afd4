from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from .shared import data_flags, flags
from .shared.help import Verb
from .shared.opening import start_tensorflow
from .shared.printing import aligned_rows, class_table, emit
from .shared.values import COUNT

if TYPE_CHECKING:
    from ..audit.fold_results import CrossValidated
    from ..data.sources import Source


@click.command(
    "compare",
    cls=Verb,
    first=["--data", "--output", "--ontology", "--class-column", "--folds", "--backbone", "--epochs"],
    example="--data labels.csv --class-column species --ontology birds.ttl -o compared",
)
@data_flags.data
@flags.output("The folder for the report and the explainers.")
@click.option(
    "--folds",
    type=click.IntRange(2, 100),
    metavar="K",
    help="Cross-validate over all the images, for a small study. Without an ontology, each fold drafts its own.",
)
@click.option("--seeds", type=click.IntRange(1, 100), metavar="N", default=1, help="How many seeds to repeat it with.")
@flags.seed
@click.option(
    "--label-budget", type=COUNT, metavar="N", help="How many images keep their concept labels. By default all."
)
@flags.sensitivity
@flags.located
@flags.training
@flags.edits
@data_flags.source()
@flags.force
@flags.json
def command(source: "Source", output: Path, as_json: bool, **options: Any) -> None:
    """Train and audit every method on equal terms, and write one report.

    The methods are post-hoc mappings, a CADNN, a faithful CADNN and a graft. Each learns from any edited pictures, and
    is tested on others.

    Run again with the same options, it goes on from where it was cut off. With --force, it starts afresh.
    """
    from ..study.folder import study_folder

    study_folder(output, options["force"])
    train, validation, test = _with_names(source).parts() if options["folds"] else source.parts_with_test()
    start_tensorflow()
    from ..report.answer import compared_lines
    from ..report.folds import FIRST_FOLD
    from ..report.summary import class_rows, summary_rows
    from ..study.compare import comparisons

    title = Path(source.data if options["folds"] else source.test or source.data).name  # it shows the test images
    stages = comparisons(train, test, output, validation=validation, title=title, **options)
    results, home = next(stages), output
    if options["folds"]:
        click.echo(
            "\n".join([*_pooled_lines(cast("CrossValidated", results)), f"Wrote {output / 'report.html'}", ""]),
            err=as_json,
        )
        results, home, tables = next(stages), output / FIRST_FOLD, []
    else:
        audits = results["methods"]
        tables = [*class_table(class_rows(audits)), aligned_rows(summary_rows(audits)), ""]
    files = f"Report:     {output / 'report.html'}\nNumbers:    {output / 'results.json'}\nExplainers: " + ", ".join(
        str(home / method) for method in results["methods"]
    )
    emit(as_json, results, "\n".join([*compared_lines(results["methods"]), "", *tables, files]))


def _with_names(source: "Source") -> "Source":
    """Labels that have no ontology get a draft of their names alone."""
    from ..data.sources import BUILT_IN
    from ..drafting.draft import draft_ontology
    from ..logic.justify.ontology import ontology_of_turtle

    if source.data in BUILT_IN or source.ontology_given():
        return source
    source.require_present()
    if not source.class_column:
        raise click.UsageError("To draft rules in each fold, name the --class-column. Or give an --ontology.")
    reading = {name: getattr(source, name) for name in ("class_column", "ignore", "group", "minus_one", "means_none")}
    names = draft_ontology(source.data, rules=False, **reading)
    return replace(source, ontology=ontology_of_turtle(names["turtle"], str(source.data)))


def _pooled_lines(results: "CrossValidated") -> list[str]:
    from ..report.folds import overview, tables

    lines = [overview(results), ""]
    for title, note, rows in tables(results, brief=True):
        if shown := class_table(rows):
            lines += [f"{title}. {note}".strip(), *shown]
    return lines
