from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import flags
from .shared.help import Verb
from .shared.opening import start_tensorflow
from .shared.printing import aligned_rows, emit
from .shared.values import COUNT

if TYPE_CHECKING:
    from ..data.sources import Source


@click.command(
    "compare",
    cls=Verb,
    first=["--data", "--output", "--ontology", "--class-column", "--backbone", "--epochs"],
    example="--data labels.csv --class-column species -o compared",
)
@flags.data
@flags.output("The folder for the report and the explainers.")
@click.option("--seeds", type=click.IntRange(1, 100), metavar="N", default=1, help="How many seeds to repeat it with.")
@flags.seed
@click.option(
    "--label-budget", type=COUNT, metavar="N", help="How many images keep their concept labels. By default all."
)
@flags.training
@flags.edits
@flags.source()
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
    train, validation, test = source.parts_with_test()
    start_tensorflow()
    from ..audit.findings import NOTE
    from ..report.answer import QUESTION, answer, finding_lines, other_seeds
    from ..report.summary import summary_rows
    from ..study.compare import compare

    title = Path(source.test or source.data).name  # the report shows the test images
    results = compare(train, test, output, validation=validation, title=title, **options)
    files = f"Report:     {output / 'report.html'}\nNumbers:    {output / 'results.json'}\nExplainers: " + ", ".join(
        str(output / method) for method in results["methods"]
    )
    audits = results["methods"]
    lines = [f"{QUESTION} {answer({name: runs[0]['trust'] for name, runs in audits.items()})}", *other_seeds(audits)]
    for name, runs in audits.items():
        if faults := [finding for finding in runs[0]["findings"] if finding["level"] != NOTE]:
            lines += ["", name, *finding_lines(faults)]
    emit(as_json, results, "\n".join([*lines, "", aligned_rows(summary_rows(audits, brief=True)), "", files]))
