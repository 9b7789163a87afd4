"""The flags that say which data to read, and how."""

import functools
from collections.abc import Callable
from typing import Any

import click

from .help import Decorator, Section, flag, together
from .values import (
    COUNT,
    PATH,
    aliases,
    image_size,
    names,
    repeatable_names,
)

data = click.option(
    "--data",
    default="fashion-mnist-sample",
    metavar="D",
    help="A label table, a folder of class folders, or a built-in set: fashion-mnist-sample, fashion-mnist or trains.",
)


def class_column(required: bool = False) -> Decorator:
    return flag(
        Section.LABELS, "--class-column", required=required, metavar="NAME", help="The column that holds the class."
    )


# By the field of `Source` that each sets.
_SOURCE = {
    "ontology": flag(
        Section.ONTOLOGY,
        "--ontology",
        type=PATH,
        metavar="FILE",
        help="The ontology of your labels. By default ontology.owl beside them.",
    ),
    "aliases": flag(
        Section.ONTOLOGY,
        "--alias",
        "aliases",
        multiple=True,
        callback=aliases,
        metavar="NAME=EXPR",
        help="A name of your own for a class expression. May be repeated.",
    ),
    "skip_missing_imports": flag(
        Section.ONTOLOGY,
        "--skip-missing-imports",
        is_flag=True,
        help="Go on, with a warning, without an import that is not found.",
    ),
    "validation": flag(
        Section.SPLITS,
        "--validation",
        type=PATH,
        metavar="TABLE",
        help="Your own validation images. By default a part of the data.",
    ),
    "test": flag(Section.SPLITS, "--test", type=PATH, metavar="D", help="Your own test images: a table or a folder."),
    "group": flag(
        Section.SPLITS,
        "--group",
        metavar="COLUMN",
        help="A column, such as the patient, whose rows stay on one side of any split.",
    ),
    "class_column": class_column(),
    "classes": flag(
        Section.LABELS,
        "--classes",
        callback=names,
        metavar="A,B",
        help="The classes, in the order of the network's outputs, or @FILE.",
    ),
    "concepts": flag(
        Section.LABELS,
        "--concepts",
        callback=names,
        metavar="A,B",
        help="The concepts, or @FILE. By default the other columns.",
    ),
    "ignore": flag(
        Section.LABELS,
        "--ignore",
        multiple=True,
        callback=repeatable_names,
        metavar="A,B",
        help="Columns of the table to skip, or @FILE.",
    ),
    "minus_one": flag(
        Section.LABELS,
        "--minus-one",
        type=click.Choice(["unknown", "true", "false"]),
        help="What -1 means in a table that also has 0.",
    ),
    "means_none": flag(
        Section.LABELS,
        "--means-none",
        multiple=True,
        callback=repeatable_names,
        metavar="A,B",
        help='Cells that mean none of the names, such as "No Finding".',
    ),
    "corrections": flag(
        Section.LABELS,
        "--corrections",
        type=PATH,
        multiple=True,
        metavar="TABLE",
        help="Labels corrected in a report, to read over the table's own. May be repeated.",
    ),
    "part_points": flag(
        Section.PLACES,
        "--parts",
        "part_points",
        type=PATH,
        metavar="TABLE",
        help="Where the parts are, in the columns image, part, x and y. Twenty images can be enough.",
    ),
    "concept_parts": flag(
        Section.PLACES,
        "--concept-parts",
        type=PATH,
        metavar="TABLE",
        help="The parts that each concept is about, in the columns concept and parts.",
    ),
    "masks": flag(
        Section.PLACES,
        "--masks",
        metavar="COLUMN",
        help="A column of mask files, which cover the object in each image.",
    ),
    "crop_to_masks": flag(Section.PLACES, "--crop-to-masks", is_flag=True, help="Crop each image to its mask."),
    "images": flag(
        Section.IMAGES,
        "--images",
        type=PATH,
        metavar="DIR",
        help="Where a table's image paths start, or where a class table's folders or Fashion-MNIST's files are.",
    ),
    "image_shape": flag(
        Section.IMAGES,
        "--image-size",
        "image_shape",
        callback=image_size,
        metavar="HxW",
        help="The size that images are brought to. By default the model's, or their own up to 192.",
    ),
    "resize": flag(
        Section.IMAGES,
        "--resize",
        metavar="METHOD",
        help="bilinear, antialiased, bicubic, nearest or crop; or keras or load_img, as Keras's loaders read; or one "
        "such as antialiased-256, which brings the shorter side to 256 and cuts out the centre. By default bilinear, "
        "unless a model publishes another or does better with one.",
    ),
    "white_level": flag(
        Section.IMAGES,
        "--white-level",
        type=COUNT,
        metavar="N",
        help="For images of over 8 bits, the value that is white.",
    ),
}


def of_source(*fields: str) -> Decorator:
    """Some of the flags that say how data is read, for a verb that takes them one by one."""
    return together(*(_SOURCE[field] for field in fields))


def source(*without: str) -> Decorator:
    """The flags that say how data is read. The verb gets them, with any `--data`, as one `source`."""
    fields = [field for field in _SOURCE if field not in without]

    def gather(verb: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(verb)
        def with_source(**values: Any) -> None:
            from ...data.sources import Source

            verb(source=Source(**{name: values.pop(name) for name in (*fields, "data") if name in values}), **values)

        return with_source

    return together(of_source(*fields), gather)
