from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import data_flags, flags
from .shared.help import Verb
from .shared.opening import parts_for
from .shared.printing import (
    aligned_rows,
    emit,
    follow_rate_lines,
    next_line,
    promise_lines,
    results_only,
    threshold_lines,
)
from .shared.values import COUNT, names

if TYPE_CHECKING:
    from ..data.sources import Source

FIRST = ("--data", "--output", "--ontology", "--class-column")
EXAMPLE = "model.keras --data labels.csv --class-column species --ontology birds.ttl -o explainer"
_GRAFT_SHARES = {
    "disagreement": "The graft disagrees with the classifier on",
    "left_to_classifier": "The concepts leave the class to the classifier on",
}


@click.command("map", cls=Verb, first=FIRST, example=EXAMPLE)
@click.argument("model")
@data_flags.data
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
@flags.model
@flags.procedure(
    fast="fits one linear layer, and goes deeper only where it must",
    paper="trains a network for each concept, as the mapping paper does",
)
@click.option("--reduce", is_flag=True, help="Run Input Reduce, so that each concept reads only a few neurons.")
@click.option(
    "--max-features", type=COUNT, metavar="N", help="The most neurons that Input Reduce may keep for a concept."
)
@flags.risk
@flags.sensitivity
@flags.edits
@flags.located
@data_flags.source("test")
@flags.ray
@flags.seed
@flags.force
@flags.unsafe
@flags.json
def command(
    model: str,
    source: "Source",
    output: Path,
    force: bool,
    unsafe: bool,
    as_json: bool,
    graft: bool = False,
    **options: Any,
) -> None:
    """Read concepts from a classifier that you have, without changing it.

    It fits mapping networks to MODEL, and saves an explainer. MODEL is a trained classifier: a Keras file, an .onnx or
    .pt2 file, or a Hugging Face folder or hf://NAME.

    The order of the model's outputs, its pixel scale, its channel order and its size are worked out from the model and
    the class labels, and printed. If you state one and the labels refute it, it is refused.
    """
    from ..io.files import check_destination

    check_destination(output, force)
    opened, (data, validation, _) = parts_for(model, source, unsafe)
    from ..concepts.fit import fit_mappings
    from ..concepts.graft.fit import fit_graft

    with results_only():
        explainer = (fit_graft if graft else fit_mappings)(
            opened, data, validation=validation, safe_mode=not unsafe, **options
        )
    explainer.save(output, force=force)
    mappings = explainer.settings["mappings"]
    accuracy = (
        "Balanced accuracy, on picked images"
        if (validation or data).is_chosen.any()
        else "Validation balanced accuracy"
    )
    rows: list[list[object]] = [["Concept", accuracy, "95% interval", "Reads"]]
    for name, mapping in mappings.items():
        neurons = ", ".join(f"{len(kept)} of {layer}" for layer, kept in (mapping["neurons"] or {}).items())
        scores = (
            f"{mapping['validation_balanced_accuracy']:.1%}",
            "{:.0%} to {:.0%}".format(*mapping["validation_interval"]),
        )
        place = f"at: {mapping['place']}" if "place" in mapping else ""
        rows.append([name, *scores, neurons or place or f"{mapping['feature_count']:,} features"])
    item: dict[str, Any] = {"output": str(output), "layers": explainer.settings["layers"], "mappings": mappings}
    item |= {"classes": explainer.classes, "preprocessing": explainer.settings["preprocessing"]}
    item |= {"image_shape": explainer.image_shape, "resize": explainer.provenance.resize, "promise": explainer.promise}
    grafted: dict[str, Any] = {**explainer.settings["graft"]} if graft else {}
    lines = [
        "{} {value:.1%} of {count:,} validation images (95% interval: {low:.1%} to {high:.1%}).".format(
            opening, count=grafted["validation_images"], **grafted[key]
        )
        for key, opening in _GRAFT_SHARES.items()
        if graft
    ]
    lines += [f"Classes: {', '.join(explainer.classes)}", *threshold_lines(explainer)]
    lines += [*follow_rate_lines(explainer), *promise_lines(explainer.promise), f"Wrote {output}"]
    lines.append(next_line(bool(data.is_chosen.any())))
    emit(as_json, item | grafted, "\n".join([aligned_rows(rows), *lines]))
