from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import flags
from .shared.help import Verb
from .shared.opening import load_explainer, source_for
from .shared.printing import aligned_rows, emit
from .shared.values import COUNT, PATH, POSITIVE, repeatable_names

if TYPE_CHECKING:
    from ..data.sources import Source

_SETS = {"as_given": "Held-out images", "swapped": "The same, with the patches swapped", "test": "Test images"}


def _accuracies(repair: Mapping[str, Any]) -> str:
    def shown(accuracy: Mapping[str, float] | None) -> str:
        return "{value:.1%} ({low:.1%} to {high:.1%})".format(**accuracy) if accuracy else "n/a"

    rows = [[title, *map(shown, repair[key].values())] for key, title in _SETS.items() if repair[key]]
    return aligned_rows([["Class accuracy", "Before", "After"], *rows])


@click.command(
    "shortcuts",
    cls=Verb,
    first=["--data", "--output", "--class-column", "--reject"],
    example="explainer --data labels.csv --class-column species -o suspects",
)
@click.argument("explainer", type=PATH)
@flags.data
@flags.output("Also write a picture of the suspects there.", required=False)
@click.option(
    "--reject",
    multiple=True,
    callback=lambda *given: tuple(COUNT(n) for n in repeatable_names(*given)),
    metavar="N,M",
    help="The suspects that are no real sign of their class. Writes repaired.keras, retrained to ignore them.",
)
@click.option("--learning-rate", type=POSITIVE, metavar="X", default=1e-3, help="Adam's highest rate, for --reject.")
@flags.source("classes", "concepts", "image_shape", "resize", "white_level", "validation")
@flags.seed
@flags.force
@flags.unsafe
@flags.json
def command(
    explainer: Path,
    source: "Source",
    output: Path | None,
    reject: tuple[int, ...],
    learning_rate: float,
    seed: int,
    force: bool,
    unsafe: bool,
    as_json: bool,
) -> None:
    """Find the small patches that decide each class, for a person to judge.

    The same data and seed give the suspects the same numbers, so look first, then run again with --reject.
    """
    from ..io.files import check_destination, staged, write_json

    if reject and not output:
        raise click.UsageError("--reject writes a repaired classifier. Name a folder for it with -o.")
    if output:
        check_destination(output, force)
    data, _, test = source_for(explainer, source).parts()
    loaded = load_explainer(explainer, unsafe)
    from ..audit.results import JUDGEMENT
    from ..audit.shortcuts.search import find_shortcuts
    from ..report.suspects import MOST_SHOWN, flips_of, suspect_sheet

    if reject:
        from ..repair import repair_classifier, require_repairable

        require_repairable(loaded)
    suspects = find_shortcuts(loaded, data, seed=seed)
    if reject and max(reject) > len(suspects):
        raise click.UsageError(
            f"--reject {max(reject)}: there are {len(suspects)} suspects. Run without it to see them."
        )
    rows: list[list[object]] = [["", "Class", "Predictions flipped", "By other patches", "Strongest patch"]]
    for number, suspect in enumerate(suspects, 1):
        first = suspect["patches"][0]
        rows.append(
            [
                number,
                suspect["class"],
                flips_of(suspect),
                f"{suspect['control']['value']:.0%}",
                f"{first['box']} in image {first['image']}",
            ]
        )
        if as_json:
            emit(True, suspect, "")
    if suspects and not as_json:
        click.echo(aligned_rows(rows))
    nothing = (
        "No small patch decides a class. A shortcut in colour, texture or the whole background would not show here."
    )
    click.echo(JUDGEMENT if suspects else nothing, err=as_json)
    if not output:
        click.echo("Add -o DIR for a picture of the patches.\n" * bool(suspects), err=True, nl=False)
        return
    rejected = [suspects[number - 1] for number in dict.fromkeys(reject)]
    repaired = (
        repair_classifier(loaded, data, rejected, test=test, learning_rate=learning_rate, seed=seed)
        if rejected
        else None
    )
    with staged(output, force) as draft:
        write_json(draft / "suspects.json", suspects)
        if suspects:
            suspect_sheet(suspects, data).savefig(draft / "suspects.png")
        if repaired:
            repaired[0].save(draft / "repaired.keras")
            write_json(draft / "repair.json", repaired[1])
    if repaired:
        click.echo(
            f"\n{_accuracies(repaired[1])}\nWrote {output / 'repaired.keras'}. Map it, and search again.", err=as_json
        )
    elif suspects:
        shown = f"the first {MOST_SHOWN}" if suspects[MOST_SHOWN:] else "them"
        click.echo(f"{output / 'suspects.png'} shows {shown}. To repair one, add --reject N --force.", err=True)
