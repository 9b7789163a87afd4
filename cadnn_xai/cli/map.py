from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import flags
from .shared.help import Section, Verb, flag
from .shared.opening import parts_for, start_tensorflow
from .shared.printing import aligned_rows, emit, follow_rate_lines, results_only
from .shared.values import COUNT, PATH, names

if TYPE_CHECKING:
    from ..data.sources import Source

FIRST = ("--data", "--output", "--ontology", "--class-column")
EXAMPLE = "model.keras --data labels.csv --class-column species -o explainer"
_PREPROCESSINGS = ("none", "unit", "symmetric", "imagenet", "caffe", "bgr", "unit-bgr", "symmetric-bgr",
                   "imagenet-bgr", "caffe-rgb")  # fmt: skip
_GRAFT_SHARES = {
    "disagreement": "The graft disagrees with the classifier on",
    "left_to_classifier": "The concepts leave the class to the classifier on",
}


@click.command("map", cls=Verb, first=FIRST, example=EXAMPLE)
@click.argument("model", type=PATH)
@flags.data
@flags.output("The folder to save the explainer in.")
@click.option(
    "--layers",
    callback=names,
    metavar="A,B",
    help="The layers to read; `inspect MODEL` lists them. By default the last few.",
)
@click.option(
    "--pooling",
    type=click.Choice(["auto", "global", "none"]),
    default="auto",
    help="global reads each channel's maximum and mean, none reads every value, and auto pools above 4,096 values.",
)
@flag(
    Section.MODEL,
    "--preprocessing",
    type=click.Choice(_PREPROCESSINGS),
    metavar="NAME",
    help=f"What the model needs done to 0..255 pixels: {', '.join(_PREPROCESSINGS)}. By default worked out.",
)
@flag(
    Section.MODEL,
    "--class-scores",
    type=click.Choice(["softmax", "sigmoid", "softmax-logits", "sigmoid-logits"]),
    help="What the model outputs. By default worked out.",
)
@flag(Section.MODEL, "--model-output", metavar="NAME", help="Which of a model's several outputs holds the classes.")
@flags.procedure(
    fast="fits one linear layer, and goes deeper only where it must",
    paper="trains a network for each concept, as the mapping paper does",
)
@click.option("--reduce", is_flag=True, help="Run Input Reduce, so that each concept reads only a few neurons.")
@click.option(
    "--max-features", type=COUNT, metavar="N", help="The most neurons that Input Reduce may keep for a concept."
)
@flags.edits
@flags.source("test")
@flags.ray
@flags.seed
@flags.force
@flags.unsafe
@flags.json
def command(
    model: Path,
    source: "Source",
    output: Path,
    force: bool,
    unsafe: bool,
    as_json: bool,
    graft: bool = False,
    **options: Any,
) -> None:
    """Read concepts from a classifier that you have, without changing it.

    It fits mapping networks to MODEL, a trained Keras classifier, and saves an explainer.

    The order of the model's outputs, its pixel scale, its channel order and its size are worked out from the model and
    the class labels, and printed. If you state one and the labels refute it, it is refused.
    """
    from ..io.files import check_destination

    check_destination(output, force)
    data, validation, _ = parts_for(model, source, unsafe)
    start_tensorflow()
    from ..concepts.fit import fit_mappings
    from ..concepts.graft.fit import fit_graft

    with results_only():
        explainer = (fit_graft if graft else fit_mappings)(
            model, data, validation=validation, safe_mode=not unsafe, **options
        )
    explainer.save(output, force=force)
    mappings = explainer.settings["mappings"]
    rows: list[list[object]] = [["Concept", "Validation balanced accuracy", "95% interval", "Reads"]]
    for name, found in mappings.items():
        neurons = ", ".join(f"{len(own)} of {layer}" for layer, own in (found["neurons"] or {}).items())
        scores = (
            f"{found['validation_balanced_accuracy']:.1%}",
            "{:.0%} to {:.0%}".format(*found["validation_interval"]),
        )
        rows.append([name, *scores, neurons or f"{found['feature_count']:,} features"])
    item: dict[str, Any] = {"output": str(output), "layers": explainer.settings["layers"], "mappings": mappings}
    item |= {"classes": explainer.classes, "preprocessing": explainer.settings["preprocessing"]}
    item |= {"image_shape": explainer.image_shape, "resize": explainer.provenance.resize}
    grafted: dict[str, Any] = {**explainer.settings["graft"]} if graft else {}
    lines = [
        "{} {value:.1%} of {count:,} validation images (95% interval: {low:.1%} to {high:.1%}).".format(
            opening, count=grafted["validation_images"], **grafted[key]
        )
        for key, opening in _GRAFT_SHARES.items()
        if graft
    ]
    lines += [f"Classes: {', '.join(explainer.classes)}", *follow_rate_lines(explainer), f"Wrote {output}"]
    emit(as_json, item | grafted, "\n".join([aligned_rows(rows), *lines]))
