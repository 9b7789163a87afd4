import json
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import flags
from .shared.help import Section, Verb, flag
from .shared.opening import load_explainer
from .shared.printing import emit, results_only
from .shared.values import PATH, truth_values

if TYPE_CHECKING:
    from ..explainer.explainer import Explainer
    from ..logic.justify.explanation import Explanation

_MOST_CARDS = 500
_MOST_CHECKED_FIRST = 2_000


@click.command(
    "explain", cls=Verb, first=["--target", "--why-not", "--html"], example="explainer photos/ --html answers.html"
)
@click.argument("explainer", type=PATH)
@click.argument("images", nargs=-1, required=True, type=PATH, metavar="IMAGE_OR_FOLDER...")
@click.option("--target", metavar="EXPR", help="What to justify. By default the predicted class.")
@click.option(
    "--intervene",
    multiple=True,
    metavar="NAME[=VALUE]",
    help="Set a concept to true, false or a probability. A CADNN's or a graft's class then follows it.",
)
@click.option(
    "--occlusion", type=PATH, metavar="DIR", help="Draw there which parts of each image its concepts depend on."
)
@click.option("--html", type=PATH, metavar="FILE", help="Write a page with a card for each image.")
@flags.output("Write the answers to a folder. Run again, it resumes.", required=False, section=Section.MANY_IMAGES)
@flag(Section.MANY_IMAGES, "--format", type=click.Choice(["jsonl", "parquet"]), help="For -o. By default jsonl.")
@flag(Section.MANY_IMAGES, "--keep-going", is_flag=True, help="Record a file that cannot be read, and go on.")
@flags.ray
@flags.answers()
@flags.time_limit
@flags.force
@flags.unsafe
@flags.json
def command(
    explainer: Path,
    images: tuple[Path, ...],
    intervene: tuple[str, ...],
    occlusion: Path | None,
    html: Path | None,
    output: Path | None,
    format: str | None,
    force: bool,
    unsafe: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Predict each image's class, and justify it from the concepts.

    EXPLAINER is a folder that `map`, `graft` or `train` wrote. Each answer is printed as it is ready.
    """
    from ..data.readers.images import as_places
    from ..errors import warn
    from ..explainer.answer_files import check_answers_folder
    from ..io.progress import track

    as_places(images, must_exist=not options["keep_going"])
    if not options["keep_going"]:
        _check_sizes(images)
    if format and not output:
        raise click.UsageError("--format is for answers that are written to a folder. Add -o DIR.")
    if output and (occlusion or html):
        raise click.UsageError("-o does not go with --occlusion or --html. Draw a few of the images in another run.")
    if output:
        check_answers_folder(output, format or "jsonl", force)
    if occlusion or html:
        _check_pictures(images, occlusion, html, force)
    values = truth_values(intervene, "--intervene")
    options["intervene"] = {name: value for name, value in values.items() if value is not None}
    loaded = load_explainer(explainer, unsafe)
    if output:
        with results_only():
            written = loaded.write_answers(images, output, format=format or "jsonl", force=force, **options)
        text = "Wrote to {output}: {explained:,} images explained, {unreadable:,} unreadable, {earlier:,} done earlier."
        emit(as_json, written, text.format(**written))
        return
    drawn, unreadable = [], 0
    with results_only() as results, closing(loaded.stream(images, **options)) as answers:
        shown = answers if results.isatty() or options["ray"] else track(answers, "Explaining")
        for index, answer in enumerate(shown):
            click.echo(json.dumps(answer.to_dict()) if as_json else "\n" * bool(index) + str(answer), results)
            unreadable += bool(answer.error)
            if answer.explanation and (occlusion or html):
                drawn.append((Path(str(answer.image)), answer.explanation))
    if unreadable:
        warn(f"{unreadable:,} of {index + 1:,} files could not be read. Each has an error in place of its answer.")
    if drawn:
        _draw(loaded, drawn, options["intervene"], occlusion, html, force)


def _check_sizes(images: Sequence[Path]) -> None:
    """Refuse an image past the limit before TensorFlow starts. Other faults stop the run where they come."""
    from PIL import Image

    from ..data.readers.decoding import require_readable
    from ..data.readers.images import walk_images
    from ..errors import InputError

    for path in islice(walk_images(images), _MOST_CHECKED_FIRST):
        try:
            require_readable(path)
        except InputError as error:
            if isinstance(error.__context__, Image.DecompressionBombError | Image.DecompressionBombWarning):
                raise InputError(f"{error} To record such files and go on, add --keep-going.") from None


def _check_pictures(images: Sequence[Path], occlusion: Path | None, html: Path | None, force: bool) -> None:
    from ..data.readers.images import walk_images
    from ..errors import InputError
    from ..io.files import check_destination

    if (count := sum(1 for _ in walk_images(images))) > _MOST_CARDS:
        raise InputError(
            f"--occlusion and --html take up to {_MOST_CARDS} images, but there are {count:,}. Give fewer."
        )
    if occlusion:
        check_destination(occlusion, force)
    if html:
        check_destination(html.parent, force=True)
        if html.is_dir() or (html.exists() and not force):
            raise InputError(f"{html}: exists. Name another file, or replace it with --force.")


def _draw(
    loaded: "Explainer",
    drawn: Sequence[tuple[Path, "Explanation"]],
    overrides: dict[str, float],
    occlusion: Path | None,
    html: Path | None,
    force: bool,
) -> None:
    from ..audit.exhibits.gallery import gallery, scored_maps
    from ..io.files import staged, write_text
    from ..io.progress import log, track
    from ..report.figures import occlusion_figure
    from ..report.rendering import gallery_html

    paths, explanations = zip(*drawn, strict=True)
    pixels = loaded.pixels(paths)
    if html:
        write_text(html, gallery_html(*gallery(loaded, pixels, explanations, paths, overrides)))
        log.info("Wrote %s", html)
    if occlusion:
        with staged(occlusion, force) as draft:
            for index, path in enumerate(track(paths, "Drawing")):
                figure = occlusion_figure(pixels[index], scored_maps(loaded, pixels[index]))
                figure.savefig(draft / f"{index + 1}-{path.stem}.png")
        log.info("Wrote occlusion maps to %s", occlusion)
