from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import shared
from .training_options import training_options

if TYPE_CHECKING:
    from ..data.sources import Source


@click.command("compare")
@shared.data_option
@shared.output_option
@click.option("--seeds", type=click.IntRange(1, 100), default=1, help="How many seeds to repeat it with.")
@shared.seed_option
@click.option("--label-budget", type=shared.COUNT, help="How many images keep their concept labels. By default all.")
@training_options(keras_file=False)
@shared.source_options()
@shared.force_option
@shared.json_option
def command(source: "Source", output: Path, as_json: bool, **options: Any) -> None:
    """Train and audit post-hoc mappings, a CADNN, a faithful CADNN and a graft, on equal terms.

    Run again with the same options, it goes on from where it was cut off.
    """
    from ..study.resuming import check_resumable

    check_resumable(output, options["force"])
    train, validation, test = source.parts_with_test()
    shared.start_tensorflow()
    from ..report.summary import summary_rows
    from ..study.compare import compare

    title = Path(source.test or source.data).name  # the report shows the test images
    results = compare(train, test, output, validation=validation, title=title, **options)
    files = f"Report:     {output / 'report.html'}\nNumbers:    {output / 'results.json'}\nExplainers: " + ", ".join(
        str(output / method) for method in results["methods"]
    )
    shared.emit(as_json, results, f"{shared.aligned_rows(summary_rows(results['methods'], brief=True))}\n\n{files}")
