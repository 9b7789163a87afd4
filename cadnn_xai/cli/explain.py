from pathlib import Path

import click

from . import answering, shared

_MOST_CARDS = 500


@click.command("explain")
@click.argument("explainer", type=shared.PATH)
@click.argument("images", nargs=-1, required=True, type=shared.PATH, metavar="IMAGE_OR_FOLDER...")
@click.option("--target", metavar="EXPR", help="What to justify. By default the predicted class.")
@click.option(
    "--intervene",
    multiple=True,
    metavar="NAME[=VALUE]",
    help="Set a CADNN's conceptual neuron to true, false or a probability.",
)
@click.option(
    "--occlusion", type=shared.PATH, metavar="DIR", help="Write a picture of each image's occlusion maps there."
)
@click.option("--html", type=shared.PATH, metavar="FILE", help="Write a page with a card for each image.")
@answering.options(None, None)
@shared.time_limit_option
@shared.force_option
@shared.unsafe_option
@shared.json_option
def command(
    explainer: Path,
    images: tuple[Path, ...],
    target: str | None,
    intervene: tuple[str, ...],
    occlusion: Path | None,
    html: Path | None,
    reading: str | None,
    reasons: int | str | None,
    why_not: str | None,
    time_limit: float,
    force: bool,
    unsafe: bool,
    as_json: bool,
) -> None:
    """Predict each image's class, and justify it from the concepts."""
    from ..data.readers.images import find_images
    from ..errors import InputError
    from ..io.files import check_destination, staged, write_text
    from ..io.progress import log, track

    paths = find_images(images)
    overrides = {
        name: value for name, value in shared.truth_values(intervene, "--intervene").items() if value is not None
    }
    if (occlusion or html) and len(paths) > _MOST_CARDS:
        raise InputError(
            f"--occlusion and --html take up to {_MOST_CARDS} images, but there are {len(paths):,}. Give fewer."
        )
    if occlusion:
        check_destination(occlusion, force)
    if html:
        check_destination(html.parent, force=True)
        if html.is_dir() or (html.exists() and not force):
            raise InputError(f"{html}: exists. Name another file, or replace it with --force.")
    loaded = shared.load_explainer(explainer, unsafe)
    rules = loaded.justifier.rules(reading, reasons, time_limit)
    for name in (target, why_not):
        if name is not None:
            loaded.ontology.expression(name)
    if overrides:
        loaded.overrides(overrides, 0)
    pixels = loaded.pixels(paths)
    answers = loaded.justifier.stream(loaded.predict(pixels, intervene=overrides), rules, target, why_not)
    if not (occlusion or html):
        shared.print_explanations(answers, paths, as_json)
        return
    from ..report.cards import card
    from ..report.figures import occlusion_figure
    from ..report.page import gallery_page

    explanations = list(answers)
    shared.print_explanations(explanations, paths, as_json)
    if html:
        cards = [
            card(loaded, pixels[n], explanations[n], str(paths[n]), overrides=overrides)
            for n in track(range(len(paths)), "Drawing")
        ]
        write_text(html, gallery_page(cards))
        log.info("Wrote %s", html)
    if occlusion:
        with staged(occlusion, force) as draft:
            for index, path in enumerate(track(paths, "Drawing")):
                occlusion_figure(loaded, pixels[index]).savefig(draft / f"{index + 1}-{path.stem}.png")
        log.info("Wrote occlusion maps to %s", occlusion)
