import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import editing, shared
from .training_options import training_options

if TYPE_CHECKING:
    from ..data.sources import Source

_ARCHITECTURES = ["plain", "concepts-only", "cadnn", "incomplete", "incomplete-free", "deep"]
# Named as a draft, so that the folder does not count as taken.
_CHECKPOINTS = "checkpoints.draft"


@click.command("train")
@shared.data_option
@shared.output_option
@click.option(
    "--architecture",
    type=click.Choice([*_ARCHITECTURES, "cadnn-faithful"]),
    default="cadnn",
    help="cadnn-faithful is cadnn with --faithful.",
)
@training_options(keras_file=True)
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
@editing.options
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
    """Train a CADNN, and save it as an explainer.

    Run again with the same options, it goes on from where it was cut off.
    """
    from ..data.sources import BUILT_IN
    from ..io.files import check_destination

    check_destination(output, force)
    model: Any = backbone
    if backbone and Path(backbone).suffix and not (backbone.startswith("hf://") or Path(backbone).is_dir()):
        model, source = shared.model_for(Path(backbone), source, unsafe)
    data, validation, test = source.parts()
    shared.start_tensorflow()
    from ..cadnn.architectures import levels_for
    from ..cadnn.fit import fit_cadnn, scores_on
    from ..explainer.provenance import unfitted

    faithful = faithful or architecture == "cadnn-faithful"
    levels = levels_for(data, architecture.removesuffix("-faithful"), free=free, weight=concept_weight, hide=hide or ())
    training |= {"validation": validation, "checkpoints": output / _CHECKPOINTS}
    explainer = fit_cadnn(data, levels=levels, faithful=faithful, backbone=model, **training)
    explainer.save(output, force=force)
    shutil.rmtree(output / _CHECKPOINTS, ignore_errors=True)
    last = explainer.settings["history"][-1]
    scores = {"validation": {key: value for key, value in last.items() if key not in ("loss", "seconds")}}
    if test and source.data not in BUILT_IN:
        scores["test"] = scores_on(explainer, unfitted(test, [explainer.provenance]))
    lines = [
        f"On {part} images: " + ", ".join(f"{key.replace('_', ' ')} {value:.1%}" for key, value in own.items())
        for part, own in scores.items()
    ]
    item = {"output": str(output), "classes": explainer.classes, "concepts": explainer.concepts, **scores}
    shared.emit(
        as_json,
        item,
        "\n".join(
            [
                f"Classes: {', '.join(explainer.classes)}",
                *lines,
                *shared.follow_rate_lines(explainer),
                f"Wrote {output}",
            ]
        ),
    )
