from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import data_flags, flags
from .shared.help import Verb
from .shared.opening import parts_for
from .shared.printing import emit, exit_if_as_bad, results_only

if TYPE_CHECKING:
    from ..data.sources import Source

_OF_CONCEPTS = ("ontology", "aliases", "skip_missing_imports", "concepts", "means_none", "part_points", "concept_parts")
data_flag = click.option(
    "--data",
    required=True,
    metavar="D",
    help="A folder for each class, a folder with train/ and test/, a table, or a built-in set.",
)
source_flags = data_flags.source(*_OF_CONCEPTS, "validation")


@click.command(
    "check",
    cls=Verb,
    first=["--data", "--test", "--output", "--class-column"],
    example="model.keras --data photos -o review",
)
@click.argument("model")
@data_flag
@flags.output("Write report.html and results.json there.", required=False)
@flags.model
@source_flags
@flags.fail_on
@flags.seed
@flags.force
@flags.unsafe
@flags.json
def command(
    model: str, source: "Source", output: Path | None, fail_on: str | None, unsafe: bool, as_json: bool, **options: Any
) -> None:
    """Find a classifier's shortcuts, leaks and weak spots. It needs no concepts.

    MODEL is a Keras file, an .onnx or .pt2 file, or a Hugging Face folder or hf://NAME.

    With --test, or a folder with train/ and test/, the test images are scored and the others are taken as the training
    images. Otherwise all are scored, and nothing can tell whether the model has seen them.
    """
    from ..io.files import check_destination

    if output:
        check_destination(output, options["force"])
    opened, parts = parts_for(model, replace(source, classes_only=True), unsafe)
    from ..report.answer import check_lines
    from ..study.check import check

    title = Path(source.test or source.data).resolve().name
    with results_only():
        result = check(opened, *parts.seen_and_unseen(), output=output, title=title, safe_mode=not unsafe, **options)
    emit(as_json, result, "\n".join(check_lines(result)))
    if output:
        click.echo(f"Wrote {output / 'report.html'}", err=True)
    exit_if_as_bad(result["findings"], fail_on)
