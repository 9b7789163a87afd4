"""Images with their class and concept labels, and the ontology that relates the names."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, listing, require_positive, suggest
from ..io.storage import Array, Rows, stacked, take
from ..logic.entailment import entailed_labels
from ..logic.justify.ontology import OntologySource, as_ontology
from ..logic.names import loosely
from .readers.marks import Mark
from .sampling import stratified, whole_groups, with_copies_together

Images = ArrayLike | Rows
# Left, top, right and bottom, in pixels.
Box = tuple[float, float, float, float]
_FOR_EACH_IMAGE = ("class_labels", "concept_labels", "files", "lines", "group", "copy_group", "marked", "chosen")


def as_images(images: Images) -> Array:
    """An N x H x W x C array of 0..255 pixels. Grey images may come without their channel axis."""
    if isinstance(images, Rows):
        return images
    try:
        array = np.asarray(images)
    except ValueError as error:
        raise InputError("The images differ in size. Resize them to one, or give them as files.") from error
    if array.ndim == 3:
        array = array[..., None]
    if array.ndim != 4 or array.dtype.kind not in "uif":
        raise InputError(
            f"Images are numbers of shape (N, H, W, C), but these are {array.dtype} of shape {array.shape}."
        )
    if array.dtype != np.uint8 and array.size and not (array.min() >= 0 and array.max() <= 255):
        raise InputError(f"Pixels run from 0 to 255, but these run from {array.min()} to {array.max()}. Rescale them.")
    return array


def _as_labels(what: str, labels: Any, names: Sequence[str], count: int) -> np.ndarray:
    given = np.asarray(labels)
    try:
        if given.ndim == 1 and given.dtype.kind in "US":
            given = np.array([list(names).index(str(name)) for name in given])
        array = given.astype(np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers, or names from: {listing(names)} ({error}).") from error
    if given.ndim == 1 and len(names) > 1:
        if not np.isin(array[~np.isnan(array)], np.arange(len(names))).all():
            raise InputError(f"{what} as one column holds positions from 0 to {len(names) - 1}, but has other values.")
        array = np.where(np.isnan(array)[:, None], np.nan, array[:, None] == np.arange(len(names))).astype(np.float32)
    array = array[:, None] if array.ndim == 1 else array
    if array.shape != (count, len(names)):
        raise InputError(f"{what} must have shape {(count, len(names))}, an image a row, but it has {given.shape}.")
    if (wrong := np.argwhere(~(np.isnan(array) | (array == 0) | (array == 1)))).size:
        row, column = wrong[0]
        raise InputError(f"{what}[{row}] gives {names[column]!r} {array[row, column]}. Use 1, 0, or NaN for unknown.")
    return array


class ConceptDataset:
    """Images with class and concept labels. A label is 1, 0, or NaN for unknown.

    Args:
        images: (N, H, W, C) or (N, H, W) pixels from 0 to 255.
        ontology: an `Ontology`, or what one is made from.
        classes, concepts: their names in the ontology, in column order.
        class_labels, concept_labels: (N, K) and (N, M) labels, or one name or position per image. Without
            `class_labels`, those that the concepts entail are used.
        group: a value for each image, such as its patient. Images that share one stay on one side of any split.
            By default, near copies do.

    Each argument is also an attribute. `files` has each image's path and `lines` its line in the label table, or they
    are None.

    >>> import numpy as np, cadnn_xai as cx
    >>> data = cx.ConceptDataset(
    ...     np.zeros((3, 8, 8)),
    ...     ontology=cx.make_trains(1).ontology,
    ...     classes=["TypeA"],
    ...     concepts=["WarTrain", "EmptyTrain"],
    ...     concept_labels=[[1, 0], [0, 0], [0, np.nan]],
    ... )
    >>> data.class_labels.ravel().tolist()
    [1.0, 0.0, nan]
    """

    def __init__(
        self,
        images: Images,
        *,
        ontology: OntologySource,
        classes: Sequence[str],
        concepts: Sequence[str],
        concept_labels: ArrayLike,
        class_labels: ArrayLike | None = None,
        group: ArrayLike | None = None,
    ) -> None:
        self.images = as_images(images)
        self.resize = "bilinear"  # how files were brought to one size, for an explainer to do likewise
        self.white_level: int | None = None  # the value that became 255, in files of more than 8 bits
        self.stated = frozenset({"classes", "image_shape", "resize"})  # which of these the user chose
        self.files: np.ndarray | None = None
        self.lines: np.ndarray | None = None
        self.chosen: np.ndarray | None = None  # whether a report picked each image for labelling, and not chance
        self.marked: np.ndarray | None = None  # for each image, a `MarkedImage` or None
        self.concept_parts: dict[str, tuple[str, ...]] = {}  # the names of the marks that each concept is about
        self.masks: str | None = None  # the name of the marks that cover the object
        self.is_cropped = False  # to those
        self.columns: dict[str, np.ndarray] = {}  # the cells of a table's columns that are no labels
        self.group = group
        self.copy_group: np.ndarray | None = None  # the same number for near copies, once that is known
        self.ontology = as_ontology(ontology)
        if not len(self.images) or not len(classes):
            raise InputError("A data set needs at least one image and one class.")
        self.ontology.distinct(classes)
        self.ontology.distinct(concepts)
        # A class that was also a concept would justify itself.
        self.ontology.distinct([*classes, *concepts])
        self.classes: tuple[str, ...] = tuple(classes)
        self.concepts: tuple[str, ...] = tuple(concepts)
        self.concept_labels = _as_labels("concept_labels", concept_labels, self.concepts, len(self))
        if class_labels is None:
            class_labels = entailed_labels(self.ontology, self.concepts, self.concept_labels, self.classes)[0]
        self.class_labels = _as_labels("class_labels", class_labels, self.classes, len(self))

    @property
    def group(self) -> np.ndarray | None:
        """Each image's group, as text, or None."""
        return self._group

    @group.setter
    def group(self, values: ArrayLike | None) -> None:
        group = None if values is None else np.asarray(values).astype(str)
        if group is not None and group.shape != (len(self),):
            raise InputError(f"group must have a value for each of {len(self)} images, not shape {group.shape}.")
        self._group = group

    @property
    def is_chosen(self) -> np.ndarray:
        """A mask. Those images are no random sample, so they may be learnt from, but no accuracy may rest on them."""
        return np.zeros(len(self), bool) if self.chosen is None else self.chosen

    @property
    def clusters(self) -> np.ndarray:
        """A number for each image, from 0 up. It is the same within a group or, if there are none, for near copies."""
        known = self.copy_group if self.group is None else self.group
        if known is None:
            from .copies.search import find_copies  # SciPy is slow to import

            known = find_copies([self.images], self.class_labels).subject
        return np.unique(known, return_inverse=True)[1]

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        shape = "x".join(map(str, self.images.shape[1:]))
        return (
            f"<ConceptDataset: {len(self):,} images of {shape}; {listing(self.classes)}; {len(self.concepts)} concepts>"
        )

    def replaced(self, **attributes: Any) -> Self:
        """A copy with other values for some attributes, as `dataclasses.replace` gives. Arrays are shared."""
        other = copy.copy(self)
        for name, value in attributes.items():
            if not hasattr(self, name):
                raise AttributeError(f"A data set has no attribute {name!r}.")
            setattr(other, name, value)
        return other

    def subset(self, rows: Any) -> Self:
        """The images at these positions, or in this slice or mask."""
        by_image = {name: getattr(self, name) for name in _FOR_EACH_IMAGE}
        chosen = {name: values[rows] for name, values in by_image.items() if values is not None}
        columns = {heading: cells[rows] for heading, cells in self.columns.items()}
        return self.replaced(images=take(self.images, rows), columns=columns, **chosen)

    def followed_by(self, other: Self) -> Self:
        """For another split of the same data. What only one of them records of its images is dropped."""
        pairs = {name: (getattr(self, name), getattr(other, name)) for name in _FOR_EACH_IMAGE}
        joined = {name: None if a is None or b is None else np.concatenate([a, b]) for name, (a, b) in pairs.items()}
        if self.chosen is not None or other.chosen is not None:
            joined["chosen"] = np.append(self.is_chosen, other.is_chosen)
        if (self.marked is None) != (other.marked is None):  # marks may cover only some images
            sides = (np.full(len(part), None) if part.marked is None else part.marked for part in (self, other))
            joined["marked"] = np.concatenate(list(sides))
        return self.replaced(images=stacked([self.images, other.images]), columns={}, **joined | {"copy_group": None})

    def split(self, fraction: float, *, seed: int = 0) -> tuple[Self, Self]:
        """The rest, and a random `fraction` of the images in which each pattern of labels keeps its share.

        Images of one `group` stay together, as near copies do if there are no groups. The fraction is then as near as
        whole groups allow.
        """
        grouped = self.knowing_copies()
        held = grouped.held_rows(fraction, seed)
        return grouped.subset(np.flatnonzero(~held)), grouped.subset(np.flatnonzero(held))

    def knowing_copies(self) -> Self:
        """The same, but its subsets need not search for near copies again."""
        return self.replaced(copy_group=self.clusters) if self.group is None else self

    def held_rows(self, fraction: float, seed: int) -> np.ndarray:
        """A mask of the second part of a `split`."""
        if not 0 < fraction < 1 or len(self) < 2:
            raise InputError(f"A split needs 2 images and a fraction between 0 and 1, not {len(self)} and {fraction}.")
        if self.group is not None:
            return whole_groups(self.class_labels, self.group, fraction, seed)
        held = self._stratified(min(max(1, round(fraction * len(self))), len(self) - 1), seed)
        return with_copies_together(held, self.class_labels, self.clusters, fraction, seed)

    def at_most(self, count: int, seed: int) -> Self:
        return self if len(self) <= count else self.subset(self.rows_at_most(count, seed))

    def rows_at_most(self, count: int, seed: int) -> np.ndarray:
        return np.arange(len(self)) if len(self) <= count else np.flatnonzero(self._stratified(count, seed))

    def _stratified(self, count: int, seed: int, rows: Any = slice(None)) -> np.ndarray:
        return stratified(np.hstack([self.class_labels, self.concept_labels])[rows], count, seed)

    def labels(self, names: Sequence[str]) -> np.ndarray:
        """(N, len(names)) labels. Those that the data set lacks are what the ontology entails from the rest."""
        labelled = (*self.classes, *self.concepts)
        table = np.hstack([self.class_labels, self.concept_labels])
        position = {self.ontology.expression(name): index for index, name in enumerate(labelled)}
        missing = [name for name in names if self.ontology.expression(name) not in position]
        if missing:
            position |= {self.ontology.expression(name): index for index, name in enumerate(missing, len(labelled))}
            table = np.hstack([table, entailed_labels(self.ontology, labelled, table, missing)[0]])
        columns = table[:, [position[self.ontology.expression(name)] for name in names]]
        for name in missing:
            if np.isnan(columns[:, list(names).index(name)]).all():
                raise InputError(
                    f"{name!r} has no labels, and none follow from the others.{suggest(name, labelled)} "
                    f"The data has: {listing(labelled)}."
                )
        return columns

    def select(self, *, classes: Sequence[str] | None = None, concepts: Sequence[str] | None = None) -> Self:
        """The same images with other classes or concepts, in the order given."""
        for names in (classes, concepts):
            self.ontology.distinct(names or ())
        stated = self.stated if classes is None else self.stated | {"classes"}
        classes = self.classes if classes is None else tuple(classes)
        concepts = self.concepts if concepts is None else tuple(concepts)
        self.ontology.distinct([*classes, *concepts])
        labels = {"class_labels": self.labels(classes), "concept_labels": self.labels(concepts)}
        return self.replaced(stated=stated, classes=classes, concepts=concepts, **labels)

    def with_label_budget(self, count: int, *, seed: int = 0) -> Self:
        """Concept labels for `count` of the labelled images, spread over the patterns of labels. Class labels stay."""
        require_positive(count=count)
        kept = ~np.isnan(self.concept_labels).all(axis=1)
        if kept.sum() > count:
            kept[np.flatnonzero(kept)] = self._stratified(count, seed, kept)
        return self.replaced(concept_labels=np.where(kept[:, None], self.concept_labels, np.float32("nan")))

    def marked_names(self) -> set[str]:
        """The concepts and the parts that some image has a mark for."""
        images = [] if self.marked is None else filter(None, self.marked)
        return {name for image in images for mark in image.drawing.marks for name in mark.names}

    def _marks(self, index: int, name: str | None, *kinds: str) -> list[tuple[Any, Mark]]:
        """A mark may go by a name that the ontology lacks, such as a part or the heading of a column of masks."""

        def meaning(text: str) -> object:
            return self.ontology.expression(text) if self.ontology.knows(text) else loosely(text)

        image = None if self.marked is None else self.marked[index]
        marks = [(image, mark) for mark in image.drawing.marks if mark.kind in kinds] if image else []
        if name is None:
            return marks
        named = [(image, mark) for image, mark in marks if meaning(name) in map(meaning, mark.names)]
        if not (named or self.ontology.knows(name) or loosely(name) in map(loosely, self.marked_names())):
            self.ontology.expression(name)  # which says that it names nothing
        return named

    def boxes(self, index: int, concept: str | None = None) -> list[Box]:
        """(left, top, right, bottom) of each box that marks a concept in an image, or of all that it has."""
        shape = self.images.shape[1:]
        corners = [image.placed(mark, shape, self.resize) for image, mark in self._marks(index, concept, "box")]
        return [tuple(np.clip([xy.min(0), xy.max(0)], 0, shape[1::-1]).ravel().tolist()) for xy in corners]

    def points(self, index: int, concept: str | None = None) -> list[tuple[float, float]]:
        """(x, y) of each point that marks a concept or a part in an image, or of all that it has."""
        shape = self.images.shape[1:]
        points = [image.placed(mark, shape, self.resize) for image, mark in self._marks(index, concept, "points")]
        return [(x, y) for xy in points for x, y in xy.tolist() if 0 <= x <= shape[1] and 0 <= y <= shape[0]]

    def mask(self, index: int, concept: str | None = None) -> np.ndarray | None:
        """(H, W) truth values for what a concept's masks and outlines cover, or all of them. None without any."""
        marks = self._marks(index, concept, "polygon", "mask")
        painted = [image.painted(mark, self.images.shape[1:], self.resize) for image, mark in marks]
        return np.logical_or.reduce(painted) if painted else None

    def pairs(self, concept: str, count: int, *, seed: int = 0) -> "tuple[ConceptDataset, ConceptDataset] | None":
        """Images with the concept, and the same ones without it, where the data can supply them."""
        return None
