"""The data that a name on the command line stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, listing, require_choice, suggest
from ..justify.ontology import Ontology
from .builtin.fashion import load_fashion_mnist
from .builtin.trains.generator import make_trains
from .builtin.trains.scene import HEIGHT, WIDTH
from .dataset import ConceptDataset
from .readers.corrections import Corrections
from .readers.images import RESIZE_METHODS, wanted_shape
from .readers.label_table import load_dataset

# Each with the shape of its images.
BUILT_IN = {"fashion-mnist-sample": (28, 28, 1), "fashion-mnist": (28, 28, 1), "trains": (HEIGHT, WIDTH, 3)}
TRAINS_COUNTS = (8_000, 2_000)
TEST_SHARE = 0.2
_TABLE_OPTIONS = ("ignore", "class_column", "group", "minus_one", "means_none", "corrections")


class Parts(NamedTuple):
    train: ConceptDataset
    validation: ConceptDataset | None
    test: ConceptDataset | None


def _require_apart(parts: Mapping[Path, ConceptDataset]) -> None:
    for (one, first), (other, second) in combinations(parts.items(), 2):
        for what, ours, theirs in (("images", first.files, second.files), ("groups", first.group, second.group)):
            if ours is not None and theirs is not None and (both := sorted(set(ours) & set(theirs))):
                raise InputError(
                    f"{one} and {other} share {len(both):,} {what}, so scores would flatter the model: "
                    f"{listing(both)}. Keep each in one table."
                )


@dataclass(frozen=True)
class Source:
    """A built-in name or a label table, with the options of `load_dataset` and the user's own splits."""

    data: str = "fashion-mnist-sample"
    ontology: str | Path | Ontology | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    classes: Sequence[str] | None = None
    concepts: Sequence[str] | None = None
    images: str | Path | None = None
    image_shape: Sequence[int | None] | None = None
    resize: str = "bilinear"
    ignore: Sequence[str] = ()
    class_column: str | None = None
    validation: str | Path | None = None
    test: str | Path | None = None
    group: str | None = None
    minus_one: str | None = None
    means_none: Sequence[str] = ()
    corrections: Sequence[str | Path] = ()
    skip_missing_imports: bool = False

    def parts(self) -> Parts:
        """The training images, and the validation and test images where there are any. All have the same columns."""
        return self._built_in() if self.data in BUILT_IN else self._tables()

    def parts_with_test(self) -> tuple[ConceptDataset, ConceptDataset | None, ConceptDataset]:
        """As `parts`, but a table with no test table gives up a fixed fifth of its rows."""
        train, validation, test = self.parts()
        if test is None:
            train, test = train.split(TEST_SHARE)
        return train, validation, test

    def load(self) -> tuple[ConceptDataset, ConceptDataset | None]:
        return self.parts()[::2]

    def split(self) -> tuple[ConceptDataset, ConceptDataset]:
        return self.parts_with_test()[::2]

    def _built_in(self) -> Parts:
        unused = [
            name for name in ("ontology", "aliases", "validation", "test", *_TABLE_OPTIONS) if getattr(self, name)
        ]
        unused += ["images"] if self.images and self.data != "fashion-mnist" else []
        if unused:
            raise InputError(f"{self.data} is built in, and takes no {listing(unused)}. Those are for a label table.")
        require_choice("resize method", self.resize, RESIZE_METHODS)
        shape = BUILT_IN[self.data]
        wanted = tuple(asked or own for asked, own in zip(wanted_shape(self.image_shape), shape, strict=True))
        if wanted != shape:
            raise InputError(
                f"Images of shape {wanted} are needed, but those of {self.data} have {shape}. Give other --data, or "
                f"write these with `cadnn-xai data {self.data}`: a table's images are resized."
            )
        parts: Sequence[ConceptDataset]
        if self.data == "trains":
            parts = [make_trains(count, seed=seed) for count, seed in zip(TRAINS_COUNTS, (1, 3), strict=True)]
        else:
            parts = load_fashion_mnist(full=self.data == "fashion-mnist", folder=self.images)
        train, test = (part.select(classes=self.classes, concepts=self.concepts) for part in parts)
        train.resize = test.resize = self.resize
        return Parts(train, None, test)

    def _tables(self) -> Parts:
        path = Path(self.data)
        if not path.exists():
            raise InputError(
                f"{path}: is not a file, a folder or one of {listing(BUILT_IN)}.{suggest(self.data, BUILT_IN)}"
            )
        others = [None if own is None else Path(own) for own in (self.validation, self.test)]
        paths = [path, *filter(None, others)]
        for own in paths:
            if not own.exists():
                raise InputError(
                    f"{own}: does not exist. Give a label table, or a folder with a folder for each class."
                )
        if len({own.resolve() for own in paths}) < len(paths):
            raise InputError(f"One table is given for two splits: {listing(paths)}. Give each split its own.")
        beside = (path if path.is_dir() else path.parent) / "ontology.owl"
        ontology = self.ontology or (beside if beside.is_file() else None)
        if ontology is None:
            raise InputError(
                f"{path}: labels need their ontology. Give it with --ontology FILE. If you have none, draft one with "
                "`cadnn-xai ontology TABLE --class-column NAME -o FILE.ttl`."
            )
        options: dict[str, Any] = {name: getattr(self, name) for name in ("images", "resize", *_TABLE_OPTIONS)}
        if not isinstance(ontology, Ontology):
            ontology = Ontology(ontology, aliases=self.aliases, skip_missing_imports=self.skip_missing_imports)
        options |= {"ontology": ontology, "corrections": Corrections(self.corrections, ontology)}
        classes, concepts = (own and ontology.expanded(own) for own in (self.classes, self.concepts))
        train = load_dataset(path, classes=classes, concepts=concepts, image_shape=self.image_shape, **options)
        options |= {"classes": train.classes, "concepts": train.concepts, "image_shape": train.images.shape[1:]}
        loaded = {path: train} | {own: load_dataset(own, **options) for own in paths[1:]}
        options["corrections"].require_used(paths)
        _require_apart(loaded)
        return Parts(train, *(None if own is None else loaded[own] for own in others))
