"""Options and output that several verbs share."""

import dataclasses
import functools
import json
import logging
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

if TYPE_CHECKING:
    from ..data.sources import Parts, Source
    from ..explainer.explainer import Explainer
    from ..logic.justify.explanation import Explanation

_MOST_REWRITTEN = 2_000
PATH = click.Path(path_type=Path)
SEED = click.IntRange(0, 2**31 - 1)
COUNT = click.IntRange(min=1)


def names(_: object, __: object, text: str | None) -> list[str] | None:
    """Split at commas, apart from those in quotes or brackets. `@FILE` stands for the names in a file."""
    if text is None:
        return None
    if text.startswith("@"):
        from ..io.tables import read_names

        return read_names(Path(text[1:]))
    parts, depth, quoted = [""], 0, False
    for letter in text:
        quoted ^= letter == "'" and (quoted or not parts[-1][-1:].isalnum())
        depth += (letter in "({[") - (letter in ")}]")
        if letter == "," and not depth and not quoted:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def repeatable_names(_: object, __: object, texts: Sequence[str]) -> tuple[str, ...]:
    """As `names`, for texts of a table's own. One that holds a comma goes in single quotes."""
    listed = (name for text in texts for name in names(None, None, text) or ())
    return tuple(name[1:-1] if "," in name and name[0] == name[-1] == "'" else name for name in listed)


def _aliases(_: object, __: object, texts: Sequence[str]) -> dict[str, str]:
    pairs = [[part.strip() for part in text.split("=", 1)] for text in texts]
    if any(len(pair) != 2 or not all(pair) for pair in pairs) or len(dict(pairs)) < len(pairs):
        raise click.BadParameter('give each name once, as NAME=EXPRESSION, such as "Wheel=has some Wheel".')
    return dict(pairs)


def truth_values(texts: Sequence[str], flag: str) -> dict[str, float | None]:
    """`NAME`, `not NAME` or `NAME=VALUE`, several to a text if commas part them."""
    from ..errors import InputError
    from ..io.tables import probability_in

    values: dict[str, float | None] = {}
    for item in (item for text in texts for item in names(None, None, text) or ()):
        name, equals, value = item.rpartition("=")
        if not equals or name.endswith(("<", ">")):
            negated = item[:4].lower() == "not "
            name, value = (item[4:], "false") if negated else (item, "true")
        if name.strip() in values:
            raise InputError(f"{flag} gives {name.strip()!r} twice. Keep one.")
        try:
            values[name.strip()] = probability_in(value)
        except ValueError:
            raise InputError(f"{flag} {item!r}: give NAME=true, NAME=false, NAME=0.9 or NAME=unknown.") from None
    return values


def _image_size(_: object, __: object, text: str | None) -> tuple[int, int, None] | None:
    if text is None:
        return None
    sides = text.lower().split("x")
    if len(sides) > 2 or not all(side.isdecimal() and 0 < int(side) <= 4096 for side in sides):
        raise click.BadParameter("give HEIGHTxWIDTH or one side, up to 4096, such as 96x128.")
    return int(sides[0]), int(sides[-1]), None


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one line per item.")
seed_option = click.option("--seed", type=SEED, default=0, help="Seeds every random choice.")
force_option = click.option(
    "--force", is_flag=True, help="Write into a folder that holds files, replacing any of the same name."
)
output_option = click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="The folder to write.")
ray_option = click.option(
    "--ray",
    is_flag=False,
    flag_value="local",
    metavar="[ADDRESS]",
    help="Run the network on Ray: on this machine's cores, or on the cluster at ADDRESS.",
)
unsafe_option = click.option("--unsafe", is_flag=True, help="Allow Python code in the model, such as a Lambda layer.")
alias_option = click.option(
    "--alias",
    "aliases",
    multiple=True,
    callback=_aliases,
    metavar="NAME=EXPR",
    help="A name of your own for a class expression.",
)
imports_option = click.option(
    "--skip-missing-imports", is_flag=True, help="Go on, with a warning, without an import that is not found."
)
ignore_option = click.option(
    "--ignore", multiple=True, callback=repeatable_names, metavar="A,B", help="Columns of the table to skip, or @FILE."
)
group_option = click.option(
    "--group", metavar="COLUMN", help="A column, such as the patient, whose rows stay on one side of any split."
)
minus_one_option = click.option(
    "--minus-one", type=click.Choice(["unknown", "true", "false"]), help="What -1 means in a table that also has 0."
)
means_none_option = click.option(
    "--means-none",
    multiple=True,
    callback=repeatable_names,
    metavar="A,B",
    help='Cells that mean none of the names, such as "No Finding".',
)
time_limit_option = click.option(
    "--time-limit",
    type=click.FloatRange(min=0, min_open=True),
    default=30.0,
    help="Seconds of reasoning for each image.",
)
_SOURCE_OPTIONS = {
    "ontology": click.option(
        "--ontology", type=PATH, metavar="FILE", help="A table's ontology. By default ontology.owl beside it."
    ),
    "class_column": click.option("--class-column", metavar="NAME", help="The table's column that holds the class."),
    "validation": click.option(
        "--validation", type=PATH, metavar="TABLE", help="Your own validation images. By default a part of the data."
    ),
    "test": click.option("--test", type=PATH, metavar="TABLE", help="Your own test images."),
    "group": group_option,
    "classes": click.option(
        "--classes", callback=names, metavar="A,B", help="The classes, in the order of the outputs, or @FILE."
    ),
    "concepts": click.option(
        "--concepts", callback=names, metavar="A,B", help="The concepts, or @FILE. By default the other columns."
    ),
    "images": click.option(
        "--images",
        type=PATH,
        metavar="DIR",
        help="Where a table's image paths start, or where a class table's folders or Fashion-MNIST's files are.",
    ),
    "image_shape": click.option(
        "--image-size",
        "image_shape",
        callback=_image_size,
        metavar="HxW",
        help="The size that a table's images are brought to. By default the model's, or their own up to 192.",
    ),
    "resize": click.option(
        "--resize",
        help="bilinear, antialiased, bicubic, nearest or crop; or keras or load_img, as Keras's loaders read. By "
        "default bilinear, unless a model does better with another.",
    ),
    "white_level": click.option(
        "--white-level", type=COUNT, metavar="N", help="For images of over 8 bits, the value that is white."
    ),
    "aliases": alias_option,
    "skip_missing_imports": imports_option,
    "ignore": ignore_option,
    "minus_one": minus_one_option,
    "means_none": means_none_option,
    "corrections": click.option(
        "--corrections",
        type=PATH,
        multiple=True,
        metavar="TABLE",
        help="Labels corrected in a report, to read over the table's own.",
    ),
}
data_option = click.option(
    "--data",
    default="fashion-mnist-sample",
    metavar="D",
    help="fashion-mnist-sample, fashion-mnist, trains, a label table, or a folder of class folders.",
)


def source_options(*without: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add the options that say how data is read. The verb gets them, with any `--data`, as one `source`."""
    options = {name: option for name, option in _SOURCE_OPTIONS.items() if name not in without}

    def decorate(verb: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(verb)
        def with_source(**values: Any) -> None:
            from ..data.sources import Source

            verb(source=Source(**{name: values.pop(name) for name in (*options, "data") if name in values}), **values)

        decorated: Callable[..., None] = with_source
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def start_tensorflow() -> None:
    """Import TensorFlow with stderr closed: its native code prints before any setting can quieten it."""
    if "tensorflow" in sys.modules:
        return
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as sink:
            os.dup2(sink.fileno(), 2)
            import keras  # noqa: F401
            import tensorflow as tf

            tf.config.list_physical_devices()
    finally:
        os.dup2(saved, 2)
        os.close(saved)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)


def load_explainer(path: Path, unsafe: bool) -> "Explainer":
    from ..manifest import read_manifest

    read_manifest(path)  # fails in milliseconds, where TensorFlow takes seconds to start
    start_tensorflow()
    from ..explainer.explainer import Explainer

    return Explainer.load(path, safe_mode=not unsafe)


@contextmanager
def results_only() -> Iterator[TextIO]:
    """Yield stdout, and send what else is printed meanwhile to stderr. Ray prints there when it loses a node."""
    results = sys.stdout
    with redirect_stdout(sys.stderr):
        yield results


def emit(as_json: bool, item: Mapping[str, Any], text: str) -> None:
    click.echo(json.dumps(item) if as_json else text)


def print_explanations(explanations: Iterable["Explanation"], images: Sequence[object] | None, as_json: bool) -> None:
    written: dict[int, tuple[Explanation, str]] = {}  # equal rows share one explanation, kept so its id lasts
    for index, explanation in enumerate(explanations):
        if id(explanation) not in written:
            if len(written) == _MOST_REWRITTEN:
                written.clear()
            written[id(explanation)] = explanation, json.dumps(explanation.to_dict()) if as_json else str(explanation)
        text, image = written[id(explanation)][1], [] if images is None else [str(images[index])]
        if as_json:
            sys.stdout.write((f'{{"image": {json.dumps(image[0])}, {text[1:]}' if image else text) + "\n")
        else:
            click.echo("\n".join([*[""] * bool(index), *image, text]))


def follow_rate_lines(explainer: "Explainer") -> list[str]:
    from ..logic.justify.evidence import caveat

    evidence, test = explainer.justifier.evidence, explainer.justifier.follow_test
    if not evidence or evidence["follow_rate"] is None:
        return []
    return [f"Its explanations will say: {caveat(evidence['follow_rate'], test)}"]


def aligned_rows(rows: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(str(c).ljust(w) for c, w in zip(row, widths, strict=True)).rstrip() for row in rows)


def _with_shape(source: "Source", shape: Sequence[int | None]) -> "Source":
    given = source.image_shape or (None,) * 3
    return dataclasses.replace(source, image_shape=tuple(a or b for a, b in zip(given, shape, strict=True)))


def model_for(path: Path, source: "Source", unsafe: bool) -> tuple[Any, "Source"]:
    """A Keras file's model, and the source with the image shape that the model takes."""
    if not path.exists():
        raise click.UsageError(f"{path}: does not exist. Give a Keras model saved with model.save('model.keras').")
    start_tensorflow()
    from ..backends.keras.classifiers import image_shape_of
    from ..backends.keras.model_files import load_model

    model = load_model(path, safe_mode=not unsafe)
    return model, _with_shape(source, image_shape_of(model))


def _saved_input_shape(path: Path) -> Sequence[int | None] | None:
    """(H, W, C) as a `.keras` file states it, if it does so plainly."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("config.json") as file:
            shape = re.search(rb'"batch_(?:input_)?shape": \[null, (\w+), (\w+), ([13])\]', file.read(1 << 16))
    except (OSError, KeyError, zipfile.BadZipFile):
        return None
    return shape and [int(side) if side.isdigit() else None for side in shape.groups()]


def parts_for(model: Path, source: "Source", unsafe: bool) -> "Parts":
    """The data at the model's size. Where the file states that, the data is checked before TensorFlow starts."""
    shape = _saved_input_shape(model)
    parts = (_with_shape(source, shape) if shape else model_for(model, source, unsafe)[1]).parts()
    if source.image_shape is None:
        parts.train.stated -= {"image_shape"}
    return parts


def source_for(explainer: Path, source: "Source") -> "Source":
    """Read data as the saved explainer's own was read. This needs no TensorFlow."""
    from ..data.sources import BUILT_IN
    from ..logic.justify.justifier import Justifier
    from ..manifest import read_manifest

    manifest = read_manifest(explainer)
    source = dataclasses.replace(source, image_shape=tuple(manifest["image_shape"]))
    if source.data in BUILT_IN:
        return source
    return dataclasses.replace(
        source,
        ontology=source.ontology or (None if source.aliases else Justifier.from_manifest(explainer, manifest).ontology),
        aliases=manifest["aliases"] | dict(source.aliases),
        classes=manifest["listed_classes"],
        resize=manifest["resize"],
        white_level=manifest["white_level"],
        held_out=True,
    )
