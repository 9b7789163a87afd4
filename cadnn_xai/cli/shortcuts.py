from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import shared

if TYPE_CHECKING:
    from ..data.sources import Source

_SETS = {"as_given": "Held-out images", "swapped": "The same, with the patches swapped", "test": "Test images"}


def _accuracies(repair: Mapping[str, Any]) -> str:
    def shown(found: Mapping[str, float] | None) -> str:
        return "{value:.1%} ({low:.1%} to {high:.1%})".format(**found) if found else "n/a"

    rows = [[title, *map(shown, repair[key].values())] for key, title in _SETS.items() if repair[key]]
    return shared.aligned_rows([["Class accuracy", "Before", "After"], *rows])


@click.command("shortcuts")
@click.argument("explainer", type=shared.PATH)
@shared.data_option
@click.option("-o", "--output", type=shared.PATH, metavar="DIR", help="Also write a picture of the suspects there.")
@click.option(
    "--reject",
    multiple=True,
    callback=lambda *given: tuple(shared.COUNT(n) for n in shared.repeatable_names(*given)),
    metavar="N,M",
    help="The suspects that are no real sign of their class. Writes repaired.keras, retrained to ignore them.",
)
@click.option("--learning-rate", type=click.FloatRange(min=0, min_open=True), default=1e-3, help="For the repair.")
@shared.source_options("classes", "concepts", "image_shape", "resize", "white_level", "validation")
@shared.seed_option
@shared.force_option
@shared.unsafe_option
@shared.json_option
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
    data, _, test = shared.source_for(explainer, source).parts()
    loaded = shared.load_explainer(explainer, unsafe)
    from ..audit.shortcuts.search import JUDGEMENT, find_shortcuts
    from ..repair import repair_classifier, require_repairable
    from ..report.suspects import MOST_SHOWN, flips_of, suspect_sheet

    if reject:
        require_repairable(loaded)
    suspects = find_shortcuts(loaded, data, seed=seed)
    if reject and max(reject) > len(suspects):
        raise click.UsageError(
            f"--reject {max(reject)}: there are {len(suspects)} suspects. Run without it to see them."
        )
    rows: list[list[object]] = [["", "Class", "Predictions flipped", "By other patches", "Strongest patch"]]
    for number, own in enumerate(suspects, 1):
        first = own["patches"][0]
        rows.append(
            [
                number,
                own["class"],
                flips_of(own),
                f"{own['control']['value']:.0%}",
                f"{first['box']} in image {first['image']}",
            ]
        )
        if as_json:
            shared.emit(True, own, "")
    if suspects and not as_json:
        click.echo(shared.aligned_rows(rows))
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
