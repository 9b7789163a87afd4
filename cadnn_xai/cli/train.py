import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import data_flags, flags
from .shared.help import Verb
from .shared.opening import model_for, start_tensorflow
from .shared.printing import emit, follow_rate_lines, next_line, promise_lines, threshold_lines
from .shared.values import names

if TYPE_CHECKING:
    from ..data.sources import Source

_ARCHITECTURES = ["plain", "concepts-only", "cadnn", "incomplete", "incomplete-free", "deep"]
# Named as a draft, so that the folder does not count as taken.
_CHECKPOINTS = "checkpoints.draft"


@click.command(
    "train",
    cls=Verb,
    first=["--data", "--output", "--ontology", "--class-column", "--faithful", "--backbone", "--epochs"],
    example="--data labels.csv --class-column species --ontology birds.ttl --faithful -o explainer",
)
@data_flags.data
@flags.output("The folder to save the explainer in.")
@click.option(
    "--architecture",
    type=click.Choice([*_ARCHITECTURES, "cadnn-faithful"]),
    metavar="NAME",
    default="cadnn",
    help=f"One of the CADNN paper's: {', '.join(_ARCHITECTURES)}. cadnn-faithful is cadnn with --faithful.",
)
@flags.training
@click.option("--faithful", is_flag=True, help="Make the classes obey the concepts, by the counterfactual loss.")
@click.option(
    "--free",
    type=click.IntRange(0, 10_000),
    metavar="N",
    default=10,
    help="Neurons in each level that stand for no concept.",
)
@click.option(
    "--hide",
    callback=names,
    metavar="A,B",
    help="Concepts that get no neuron. The incomplete architectures default to the last.",
)
@click.option(
    "--concept-weight",
    type=click.FloatRange(min=0),
    metavar="X",
    default=1.0,
    help="The weight of each level's concept loss.",
)
@click.option(
    "--ontology-weight",
    type=click.FloatRange(min=0),
    metavar="X",
    default=0.0,
    help="The weight of the loss on outputs that the ontology forbids.",
)
@click.option(
    "--weight-decay",
    type=click.FloatRange(min=0),
    metavar="X",
    default=0.0,
    help="The weight of half the sum of the squared kernels.",
)
@flags.procedure(joint="trains all the levels at once", pretrain="goes level by level, then fine-tunes")
@flags.risk
@flags.sensitivity
@flags.edits
@flags.located
@data_flags.source()
@flags.seed
@flags.force
@flags.unsafe
@flags.json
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
    """Train a new network whose hidden neurons are concepts.

    The network, a CADNN, is saved as an explainer. Run again with the same options, it goes on from where it was cut
    off.
    """
    from ..data.sources import BUILT_IN
    from ..io.files import check_destination

    check_destination(output, force)
    model: Any = backbone
    if backbone and Path(backbone).suffix and not (backbone.startswith("hf://") or Path(backbone).is_dir()):
        if Path(backbone).suffix.lower() in (".onnx", ".pt2"):
            raise click.UsageError(
                f"{backbone}: does not say how its images are prepared. Give the backbone as a Hugging Face folder or "
                "as hf://NAME."
            )
        model, source = model_for(backbone, source, unsafe)
    data, validation, test = source.parts()
    start_tensorflow()
    from ..cadnn.architectures import levels_for
    from ..cadnn.fit import fit_cadnn
    from ..cadnn.history import scores_on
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
        scores["test"] = scores_on(explainer, unfitted(explainer.as_read(test), [explainer.provenance]))
    lines = [
        f"On {part} images: " + ", ".join(f"{key.replace('_', ' ')} {value:.1%}" for key, value in shares.items())
        for part, shares in scores.items()
    ]
    item = {"output": str(output), "classes": explainer.classes, "concepts": explainer.concepts, **scores}
    emit(
        as_json,
        item | {"promise": explainer.promise},
        "\n".join(
            [
                f"Classes: {', '.join(explainer.classes)}",
                *lines,
                *threshold_lines(explainer),
                *follow_rate_lines(explainer),
                *(promise_lines(explainer.promise) if explainer.concepts else ()),
                f"Wrote {output}",
                *([next_line(bool(data.is_chosen.any()))] if explainer.concepts else ()),
            ]
        ),
    )
