from pathlib import Path

import click

from .shared import flags
from .shared.help import Verb
from .shared.opening import load_explainer
from .shared.printing import emit, promise_lines
from .shared.values import PATH


@click.command("export", cls=Verb, first=["--output"], example="explainer -o served/1")
@click.argument("explainer", type=PATH)
@flags.output("A folder for a SavedModel, or FILE.onnx.", metavar="PATH")
@flags.force
@flags.unsafe
@flags.json
def command(explainer: Path, output: Path, force: bool, unsafe: bool, as_json: bool) -> None:
    """Write a model for serving, with its names, thresholds and ontology.

    A Keras model's explainer gives a SavedModel, and any other gives one ONNX file.
    """
    from ..io.files import check_destination

    if output.suffix.lower() != ".onnx":
        check_destination(output, force)
    loaded = load_explainer(explainer, unsafe)
    written = loaded.export(output, force=force)
    shape = " x ".join(map(str, loaded.image_shape))
    has_review = bool(loaded.justifier.review_rule.rows)
    gives = ", ".join(["classes", "concepts", *["unfamiliarity"] * bool(loaded.familiarity), *["review"] * has_review])
    text = f"Wrote {written}. It takes images (float32, N x {shape}, 0 to 255), and gives {gives}."
    if has_review:
        text += f"\n`review` is true where a person should look. {' '.join(promise_lines(loaded.promise))}"
    else:
        text += (
            "\nIt cannot say which answers need review. Give its outputs to `Justifier.load(PATH).explain` for that."
        )
    if written.is_dir() and not output.name.isdecimal():
        text += f"\nTensorFlow Serving wants a numbered folder for each version. For that, use -o {output / '1'}."
    emit(as_json, {"output": str(written), "image_shape": loaded.image_shape}, text)
