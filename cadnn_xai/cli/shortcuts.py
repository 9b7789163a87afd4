from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import data_flags, flags
from .shared.help import Verb
from .shared.opening import load_explainer, parts_for, source_for
from .shared.printing import aligned_rows, emit, results_only
from .shared.values import COUNT, PATH, POSITIVE, repeatable_names

if TYPE_CHECKING:
    from ..data.sources import Parts, Source

_SETS = {"as_given": "Held-out images", "swapped": "The same, with the suspects swapped", "test": "Test images"}
_OF_A_MODEL = {
    "classes": "--classes",
    "image_shape": "--image-size",
    "resize": "--resize",
    "white_level": "--white-level",
}


def _share(estimate: Mapping[str, float] | None, digits: int = 0) -> str:
    form = f".{digits}%"
    return f"{estimate['value']:{form}} ({estimate['low']:{form}} to {estimate['high']:{form}})" if estimate else "n/a"


def _accuracies(repair: Mapping[str, Any]) -> str:
    rows = [["Class accuracy", "Before", "After"]]
    for title, scores in ((title, repair[key]) for key, title in _SETS.items() if repair[key]):
        rows.append([title, _share(scores["before"], 1), _share(scores["after"], 1)])
        if all(worst := [scores["worst_before"], scores["worst_after"]]):
            rows.append(["  in the worst class", *(f"{_share(w['accuracy'], 1)}, {w['class']}" for w in worst)])
    return aligned_rows(rows)


def _listing(suspects: Sequence[Mapping[str, Any]]) -> str:
    rows: list[list[object]] = [["", "Class", "Kind", "Level", "Others turned", "Own lost", "Cause"]]
    for number, suspect in enumerate(suspects, 1):
        first = suspect["patches"][0]
        where = f", as at {first['box']} in image {first['image']}" * (suspect["kind"] == "patch")
        shares = _share(suspect["flips"]), _share(suspect["lost"])
        rows.append([number, suspect["class"], suspect["kind"], suspect["level"], *shares, suspect["cause"] + where])
    return aligned_rows(rows)


def _opened(name: str, source: "Source", unsafe: bool) -> tuple[Any, "Parts"]:
    """Any folder but a published model's is taken for an explainer, so that a wrong one gets the fitting error."""
    from ..backends.hub import is_published

    if not (path := Path(name)).is_dir() or is_published(name):
        return parts_for(name, replace(source, classes_only=True), unsafe)
    if stated := [flag for field, flag in _OF_A_MODEL.items() if getattr(source, field)]:
        raise click.UsageError(f"An explainer already knows how to read its images. Leave out {stated[0]}.")
    parts = source_for(path, source).parts()
    return load_explainer(path, unsafe), parts


@click.command(
    "shortcuts",
    cls=Verb,
    first=["--data", "--output", "--class-column", "--reject"],
    example="model.keras --data photos -o suspects",
)
@click.argument("model", metavar="MODEL_OR_EXPLAINER")
@data_flags.data
@flags.output("Also write a picture of the suspects there.", required=False)
@click.option(
    "--reject",
    multiple=True,
    callback=lambda *given: tuple(COUNT(n) for n in repeatable_names(*given)),
    metavar="N,M",
    help="The suspects that are no real sign of their class. Writes a copy of the model that ignores them.",
)
@click.option(
    "--patterns",
    type=PATH,
    metavar="DIR",
    help="Take the suspects from the folder that `discover` wrote, by their numbers.",
)
@click.option(
    "--learning-rate", type=POSITIVE, metavar="X", default=1e-3, help="Adam's highest rate, for --reject on Keras."
)
@flags.model
@data_flags.source("concepts", "validation", "part_points", "concept_parts")
@flags.seed
@flags.force
@flags.unsafe
@flags.json
def command(
    model: str,
    source: "Source",
    output: Path | None,
    reject: tuple[int, ...],
    patterns: Path | None,
    learning_rate: float,
    seed: int,
    force: bool,
    unsafe: bool,
    as_json: bool,
    **opening: Any,
) -> None:
    """Find the marks, tints and backgrounds that decide a class, and repair them.

    It takes any model that `map` takes, or a saved explainer. A person must judge the suspects. The same data and seed
    give them the same numbers, so look first, then run again with --reject.
    """
    from ..io.files import check_destination, staged, write_json

    if reject and not output:
        raise click.UsageError("--reject writes a repaired classifier. Name a folder for it with -o.")
    if patterns and not reject:
        raise click.UsageError("--patterns is for a repair. Give the numbers of those to remove, with --reject.")
    if output:
        check_destination(output, force)
    loaded, (data, _, test) = _opened(model, source, unsafe)
    from ..audit.exhibits.suspects import changes_for
    from ..audit.results import JUDGEMENT
    from ..audit.shortcuts.search import find_shortcuts
    from ..backends.doors import is_keras
    from ..explainer.plain import as_explainer
    from ..repair.pattern_evening import saved_patterns
    from ..repair.repair import repair_classifier, require_repairable
    from ..report.suspects import MOST_SHOWN, suspect_sheet

    with results_only():
        explainer, data, test = as_explainer(loaded, data, test, not unsafe, **opening)
    if reject:
        require_repairable(explainer)
    suspects = [] if patterns else find_shortcuts(explainer, data, seed=seed)
    numbered = saved_patterns(patterns, explainer) if patterns else suspects
    if reject and max(reject) > len(numbered):
        known = f"patterns. {patterns / 'report.html'} shows" if patterns else "suspects. Run without it to see"
        raise click.UsageError(f"--reject {max(reject)}: there are {len(numbered)} {known} them.")
    for suspect in suspects if as_json else ():
        emit(True, suspect, "")
    if suspects and not as_json:
        click.echo(_listing(suspects))
    nothing = "No small patch decides a class, and the network acts on nothing that its backgrounds give away."
    if not patterns:
        click.echo(JUDGEMENT if suspects else nothing, err=as_json)
    if not output:
        click.echo("Add -o DIR for a picture of the suspects.\n" * bool(suspects), err=True, nl=False)
        return
    rejected = [numbered[number - 1] for number in dict.fromkeys(reject)]
    repaired = (
        repair_classifier(explainer, data, rejected, test=test, learning_rate=learning_rate, seed=seed)
        if rejected
        else None
    )
    file = "repaired.keras" if is_keras(explainer.network.classifier) else "repaired.onnx"
    with staged(output, force) as draft:
        write_json(draft / "suspects.json", numbered)
        if suspects:
            changes = changes_for(explainer, suspects[:MOST_SHOWN], data)
            suspect_sheet(suspects, data, changes).savefig(draft / "suspects.png")
        if repaired:
            repaired[0].save(draft / file)
            write_json(draft / "repair.json", repaired[1])
    if repaired:
        click.echo(f"\n{_accuracies(repaired[1])}\nWrote {output / file}. Check it on other images.", err=as_json)
    elif suspects:
        shown = f"the first {MOST_SHOWN}" if suspects[MOST_SHOWN:] else "them"
        click.echo(f"{output / 'suspects.png'} shows {shown}. To repair one, add --reject N --force.", err=True)
