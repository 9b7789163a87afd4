"""`load_dataset`: a data set from a user's label table, export or folders."""

from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError, listing, require_choice, warn
from ...io.files import PathLike
from ...logic.justify.ontology import OntologySource, as_ontology
from ..dataset import ConceptDataset
from .assembly import Assembly
from .bare_classes import ontology_of_folders
from .corrections import Corrections
from .images import require_resize, wanted_shape
from .layouts import LayoutReader, describe_others, only_part
from .part_tables import with_places
from .splits import SPLITS


def load_dataset(
    path: PathLike,
    *,
    ontology: OntologySource | None = None,
    classes: Sequence[str] | None = None,
    concepts: Sequence[str] | None = None,
    images: PathLike | None = None,
    image_shape: Sequence[int | None] | None = None,
    resize: str | None = None,
    ignore: Sequence[str] = (),
    class_column: str | None = None,
    group: str | None = None,
    minus_one: str | None = None,
    means_none: Sequence[str] = (),
    corrections: PathLike | Sequence[PathLike] = (),
    parts: PathLike | None = None,
    concept_parts: PathLike | None = None,
    masks: str | None = None,
    crop_to_masks: bool = False,
    split: str | None = None,
    white_level: int | None = None,
) -> ConceptDataset:
    """Read a label table, a labelling tool's export, or a folder for each class. `docs/tables.md` has the rules.

    Labels that the ontology entails are filled in. Rows that break it are warned of, and keep their labels. One
    `InputError` reports all that is wrong.

    Args:
        ontology: an `Ontology` (give it aliases for columns with names of their own), or what one is made from.
            Folders of classes load without one, and then have no concepts.
        classes: by default the highest columns by the ontology, or else the highest classes that they settle.
        concepts: by default, the other columns or, if there are none, the ontology's classes that the classes settle.
        images: the folder that image paths start from. By default, the table's. For a table with a row for each class,
            the folder with a folder for each class.
        image_shape: (H, W) or (H, W, C). What it leaves out is the commonest among the images, up to 192 a side.
        resize: `bilinear` (the default), `antialiased`, `bicubic`, `nearest`, or `crop` to keep proportions. `keras`
            and `load_img` read files wholly as Keras's `image_dataset_from_directory` and `load_img` do.
        ignore: the headings of columns to skip.
        class_column: the heading of the column that holds the class.
        group: the heading of a column, such as the patient, whose rows stay on one side of any split.
        minus_one: `unknown`, `true` or `false`, for a table that has -1 beside 0 and 1.
        means_none: cells that mean none of a column's names, such as `No Finding`.
        corrections: one or more tables downloaded from a report, whose cells replace those of this table.
        parts: a table of points, `image,part,x,y`, for any of the images. `docs/places.md` has the rules.
        concept_parts: a table, `concept,parts`, of the parts that each concept is about.
        masks: the heading of a column of mask files. Concepts with no other place are about what these cover.
        crop_to_masks: crop each image to its mask, with a margin.
        split: `train`, `validation` or `test`, for data that its folders or a column divide so. By default `train`.
        white_level: the stored value that is white, in images of more than 8 bits. By default the top of the fewest
            bits that hold the training images. For other images, give the training data's `white_level`.

    >>> import cadnn_xai as cx
    >>> from pathlib import Path
    >>> from PIL import Image
    >>> for name in ("a.png", "b.png"):
    ...     Image.new("RGB", (16, 8)).save(name)
    >>> _ = Path("labels.csv").write_text("image,WarTrain,EmptyTrain\\na.png,yes,no\\nb.png,no,no")
    >>> cx.load_dataset("labels.csv", ontology=cx.make_trains(1).ontology, classes=["TypeA"])
    <ConceptDataset: 2 images of 8x16x3; TypeA; 2 concepts>
    """
    require_resize(resize or "bilinear")
    require_choice("split", split or "train", SPLITS)
    for names in (classes, concepts, ignore, means_none):
        if isinstance(names, str):
            raise InputError(f"Give a list of names, such as [{names!r}], not one string.")
    image_shape, source = wanted_shape(image_shape), Path(path)
    known = ontology_of_folders(source, classes) if ontology is None else as_ontology(ontology)
    folder = None if images is None else Path(images)
    splits = LayoutReader(known.knows, class_column, ignore, folder, masks).splits(source)
    if split and split not in splits:
        raise InputError(f"{source}: has no {split} split, only {listing(splits)}. Leave `split` out.")
    layout, fixes = only_part(splits, source, split or "train"), Corrections(corrections, known)
    assembly = Assembly(
        known, fixes, classes, concepts, image_shape, resize, white_level, class_column, group, minus_one, means_none
    )
    if split in (None, "train") or "train" not in splits:
        data = assembly.dataset(layout)
    else:  # the training images settle the columns, the size and the depth
        data = assembly.like(assembly.dataset(splits["train"]), splits["train"]).dataset(layout)
    if len(splits) == 1:
        fixes.require_used([source])
    elif split is None:
        warn(
            f"{source}: these are its {len(data):,} training images. The {describe_others(splits, layout)} rows are "
            f"kept apart: `split={list(splits)[-1]!r}` gives those."
        )
    folders = [layout.folder, *filter(None, [folder]), source if source.is_dir() else source.parent]
    return with_places({"data": data}, folders, parts, concept_parts, masks, crop_to_masks)["data"]
