from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import shared

if TYPE_CHECKING:
    from ..data.sources import Source

_ARCHITECTURES = ["plain", "concepts-only", "cadnn", "incomplete", "incomplete-free", "deep"]


@click.command("train")
@shared.data_option
@shared.output_option
@click.option(
    "--architecture",
    type=click.Choice([*_ARCHITECTURES, "cadnn-faithful"]),
    default="cadnn",
    help="cadnn-faithful is cadnn with --faithful.",
)
@click.option(
    "--backbone",
    metavar="NAME_OR_FILE",
    help="mlp, cnn, deep-cnn, pooled-a, -b or -c, or a Keras file. By default chosen by image size.",
)
@click.option("--faithful", is_flag=True, help="Add the counterfactual loss, so that the classes obey the concepts.")
@click.option("--free", type=click.IntRange(0, 10_000), default=10, help="Free neurons in each level.")
@click.option(
    "--hide",
    callback=shared.names,
    metavar="A,B",
    help="Concepts that get no neuron. The incomplete architectures default to the last.",
)
@click.option(
    "--concept-weight", type=click.FloatRange(min=0), default=1.0, help="The weight of each level's concept loss."
)
@click.option(
    "--ontology-weight",
    type=click.FloatRange(min=0),
    default=0.0,
    help="The weight of the loss on outputs that the ontology forbids.",
)
@click.option(
    "--weight-decay",
    type=click.FloatRange(min=0),
    default=0.0,
    help="The weight of half the sum of the squared kernels.",
)
@click.option(
    "--procedure",
    type=click.Choice(["joint", "pretrain"]),
    default="joint",
    help="pretrain goes level by level, then fine-tunes.",
)
@shared.epochs_option
@click.option("--batch-size", type=shared.COUNT, default=64, help="Images in each step.")
@click.option("--learning-rate", type=click.FloatRange(min=0, min_open=True), default=3e-3, help="Adam's highest rate.")
@shared.source_options()
@shared.seed_option
@shared.force_option
@shared.unsafe_option
@shared.json_option
def command(
    source: "Source",
    output: Path,
    architecture: str,
    backbone: str | None,
    faithful: bool,
    free: int,
    hide: list[str] | None,
    concept_weight: float,
    force: bool,
    unsafe: bool,
    as_json: bool,
    **training: Any,
) -> None:
    """Train a CADNN, and save it as an explainer."""
    from ..io.files import check_destination

    check_destination(output, force)
    model, source = (
        shared.model_for(Path(backbone), source, unsafe) if backbone and Path(backbone).suffix else (backbone, source)
    )
    data = source.load()[0]
    shared.start_tensorflow()
    from ..methods.cadnn.architectures import levels_for
    from ..methods.cadnn.fit import fit_cadnn

    faithful = faithful or architecture == "cadnn-faithful"
    levels = levels_for(data, architecture.removesuffix("-faithful"), free=free, weight=concept_weight, hide=hide or ())
    explainer = fit_cadnn(data, levels=levels, faithful=faithful, backbone=model, **training)
    explainer.save(output, force=force)
    scores = {key: value for key, value in explainer.settings["history"][-1].items() if key.endswith("accuracy")}
    shown = ", ".join(f"{key.replace('_', ' ')} {value:.1%}" for key, value in scores.items())
    item = {"output": str(output), "classes": explainer.classes, "concepts": explainer.concepts, "validation": scores}
    shared.emit(
        as_json, item, f"Classes: {', '.join(explainer.classes)}\nOn validation images: {shown}\nWrote {output}"
    )
