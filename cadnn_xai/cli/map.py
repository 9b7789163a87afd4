from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import shared

if TYPE_CHECKING:
    from ..data.sources import Source


@click.command("map")
@click.argument("model", type=shared.PATH)
@shared.data_option
@shared.output_option
@click.option(
    "--layers",
    callback=shared.names,
    metavar="A,B",
    help="The layers to read; `inspect MODEL` lists them. By default the last few.",
)
@click.option(
    "--pooling",
    type=click.Choice(["auto", "global", "none"]),
    default="auto",
    help="auto pools feature maps of over 4,096 values.",
)
@click.option(
    "--preprocessing",
    type=click.Choice(["none", "unit", "symmetric", "imagenet", "caffe"]),
    default="none",
    help="What the model needs done to 0..255 pixels: unit is 0..1, symmetric is -1..1.",
)
@click.option(
    "--class-scores",
    type=click.Choice(["softmax", "sigmoid", "softmax-logits", "sigmoid-logits"]),
    help="What the model outputs. By default told from the outputs.",
)
@click.option("--reduce", is_flag=True, help="Run Input Reduce, so that each concept reads only a few neurons.")
@click.option("--max-features", type=shared.COUNT, help="The most neurons that Input Reduce may keep for a concept.")
@shared.source_options()
@shared.seed_option
@shared.force_option
@shared.unsafe_option
@shared.json_option
def command(
    model: Path, source: "Source", output: Path, force: bool, unsafe: bool, as_json: bool, **options: Any
) -> None:
    """Fit mapping networks to a trained Keras classifier, and save an explainer.

    --classes names the model's outputs, in order.
    """
    from ..io.files import check_destination

    if not source.classes:
        raise click.UsageError("Name the model's outputs, in order, with --classes A,B.")
    check_destination(output, force)
    classifier, source = shared.model_for(model, source, unsafe)
    from ..methods.posthoc.fit import fit_mappings

    explainer = fit_mappings(classifier, source.load()[0], **options)
    explainer.save(output, force=force)
    mappings = explainer.settings["mappings"]
    rows: list[list[object]] = [["Concept", "Validation balanced accuracy", "Reads"]]
    for name, found in mappings.items():
        neurons = ", ".join(f"{len(own)} of {layer}" for layer, own in (found["neurons"] or {}).items())
        rows.append(
            [name, f"{found['validation_balanced_accuracy']:.1%}", neurons or f"{found['feature_count']:,} features"]
        )
    item = {"output": str(output), "layers": explainer.settings["layers"], "mappings": mappings}
    shared.emit(as_json, item, f"{shared.aligned_rows(rows)}\nWrote {output}")
