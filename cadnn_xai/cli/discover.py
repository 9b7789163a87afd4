from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .check import data_flag, source_flags
from .shared import flags
from .shared.help import Verb
from .shared.opening import parts_for
from .shared.printing import aligned_rows, emit, results_only
from .shared.values import COUNT

if TYPE_CHECKING:
    from ..data.sources import Source

_OF_THE_SOURCE = (
    *("data", "test", "images", "class_column", "group", "ignore", "minus_one", "masks", "crop_to_masks"),
    *("classes", "image_shape", "resize", "white_level"),
)
_OF_THE_MODEL = ("preprocessing", "class_scores", "model_output")


@click.command(
    "discover",
    cls=Verb,
    first=["--data", "--output", "--test", "--class-column"],
    example="model.keras --data photos -o patterns",
)
@click.argument("model")
@data_flag
@flags.output("Write report.html, concepts.csv, to-label.csv and results.json there.")
@click.option("--patterns", type=COUNT, metavar="N", help="How many to seek. By default up to 16, or 32 if need be.")
@flags.model
@source_flags
@flags.seed
@flags.force
@flags.unsafe
@flags.json
def command(model: str, source: "Source", output: Path, unsafe: bool, as_json: bool, **options: Any) -> None:
    """Find the patterns that a classifier decides by, for you to name and label.

    MODEL and the data are as for `check`. In the report you name the patterns, label a few images, and download a table
    for `ontology` and `map`. The patterns are tested on any test images and, if those are few, on a third of
    the others.
    """
    from ..fitting.teaching_order import FIRST_ROUND
    from ..io.files import check_destination
    from ..report.discovery import next_lines, pattern_rows, summary
    from ..study.discover import discovered, require_count

    check_destination(output, options["force"])
    require_count(options["patterns"])
    opened, parts = parts_for(model, replace(source, classes_only=True), unsafe)
    stated = {name: getattr(source, name) for name in _OF_THE_SOURCE} | {name: options[name] for name in _OF_THE_MODEL}
    options |= {"named": model, "flags": stated | {"unsafe": unsafe}, "title": Path(source.data).resolve().name}
    with results_only():
        result, commands = discovered(opened, *parts.seen_and_unseen(), output=output, safe_mode=not unsafe, **options)
    lines = [*summary(result), "", aligned_rows(pattern_rows(result)), "", *next_lines(commands, FIRST_ROUND)]
    emit(as_json, result, "\n".join(lines))
