"""The data that a name on the command line stands for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, listing, suggest, warn
from ..io.progress import log
from ..logic.justify.ontology import Ontology
from .builtin.fashion import load_fashion_mnist
from .builtin.trains.generator import make_trains
from .builtin.trains.scene import HEIGHT, WIDTH
from .dataset import ConceptDataset
from .readers.assembly import Assembly
from .readers.bare_classes import needs_ontology
from .readers.class_labels import ClassReader
from .readers.corrections import Corrections
from .readers.images import require_resize, wanted_shape
from .readers.layout import Layout
from .readers.layouts import LayoutReader, describe_others, only_part
from .readers.part_tables import with_places
from .readers.splits import SPLITS

# Each with the shape of its images.
BUILT_IN = {"fashion-mnist-sample": (28, 28, 1), "fashion-mnist": (28, 28, 1), "trains": (HEIGHT, WIDTH, 3)}
TRAINS_COUNTS = (8_000, 2_000)
TEST_SHARE = 0.2
_TABLE_OPTIONS = ("ignore", "class_column", "group", "minus_one", "means_none", "corrections")
_PLACE_OPTIONS = ("part_points", "concept_parts", "masks", "crop_to_masks")


class Parts(NamedTuple):
    train: ConceptDataset
    validation: ConceptDataset | None
    test: ConceptDataset | None

    def seen_and_unseen(self) -> tuple[ConceptDataset, ConceptDataset | None]:
        """For a model that is trained already. Beside a test set, the validation images helped to choose it."""
        if self.validation and self.test:
            return self.train.followed_by(self.validation), self.test
        return self.train, self.test or self.validation


def _require_apart(parts: Mapping[str, ConceptDataset]) -> None:
    for (one, first), (other, second) in combinations(parts.items(), 2):
        for what, ours, theirs in (("images", first.files, second.files), ("groups", first.group, second.group)):
            if ours is not None and theirs is not None and (both := sorted(set(ours) & set(theirs))):
                raise InputError(
                    f"{one} and {other} share {len(both):,} {what}, so scores would flatter the model: "
                    f"{listing(both)}. Keep each in one table."
                )


@dataclass(frozen=True)
class Source:
    """A built-in name or a label table, with the options of `load_dataset` and the user's own splits.

    `part_points` is the option `parts`.
    `held_out` says that `data` is for an explainer that has been fitted, so that it is read as a test table is.
    `classes_only` reads no concepts and no ontology, and lets the splits overlap, since a check reports that.
    """

    data: str = "fashion-mnist-sample"
    ontology: str | Path | Ontology | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    classes: Sequence[str] | None = None
    concepts: Sequence[str] | None = None
    images: str | Path | None = None
    image_shape: Sequence[int | None] | None = None
    resize: str | None = None
    ignore: Sequence[str] = ()
    class_column: str | None = None
    validation: str | Path | None = None
    test: str | Path | None = None
    group: str | None = None
    minus_one: str | None = None
    means_none: Sequence[str] = ()
    corrections: Sequence[str | Path] = ()
    skip_missing_imports: bool = False
    white_level: int | None = None
    part_points: str | Path | None = None
    concept_parts: str | Path | None = None
    masks: str | None = None
    crop_to_masks: bool = False
    held_out: bool = False
    classes_only: bool = False

    def parts(self) -> Parts:
        """The training images, and the validation and test images where there are any. All have the same columns."""
        require_resize(self.resize or "bilinear")
        return self._built_in() if self.data in BUILT_IN else self._tables()

    def parts_with_test(self) -> tuple[ConceptDataset, ConceptDataset | None, ConceptDataset]:
        """As `parts`, but a table with no test table gives up a fixed fifth of its rows."""
        train, validation, test = self.parts()
        if test is None:
            train, test = train.split(TEST_SHARE)
        return train, validation, test

    def split(self) -> tuple[ConceptDataset, ConceptDataset]:
        return self.parts_with_test()[::2]

    def ontology_given(self) -> str | Path | Ontology | None:
        """By its option, or as ontology.owl beside the labels."""
        path = Path(self.data)
        beside = (path if path.is_dir() else path.parent) / "ontology.owl"
        return self.ontology or (beside if beside.is_file() else None)

    def _built_in(self) -> Parts:
        unused = [
            name for name in ("ontology", "aliases", "validation", "test", *_TABLE_OPTIONS) if getattr(self, name)
        ]
        unused += [name.replace("part_points", "parts") for name in _PLACE_OPTIONS if getattr(self, name)]
        unused += ["images"] if self.images and self.data != "fashion-mnist" else []
        if unused:
            raise InputError(f"{self.data} is built in, and takes no {listing(unused)}. Those are for a label table.")
        shape = BUILT_IN[self.data]
        wanted = tuple(asked or native for asked, native in zip(wanted_shape(self.image_shape), shape, strict=True))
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
        stated = frozenset({"image_shape", "resize", *(["classes"] if self.classes else [])})
        chosen = (part.select(classes=self.classes, concepts=self.concepts) for part in parts)
        train, test = (part.replaced(resize=self.resize or "bilinear", stated=stated) for part in chosen)
        return Parts(train, None, test)

    def require_present(self) -> None:
        if self.data not in BUILT_IN and not (path := Path(self.data)).exists():
            raise InputError(
                f"{path}: is not a file, a folder or one of {listing(BUILT_IN)}.{suggest(self.data, BUILT_IN)}"
            )

    def _tables(self) -> Parts:
        self.require_present()
        path = Path(self.data)
        others = [None if source is None else Path(source) for source in (self.validation, self.test)]
        paths = [path, *filter(None, others)]
        for source in paths:
            if not source.exists():
                raise InputError(
                    f"{source}: does not exist. Give a label table, or a folder with a folder for each class."
                )
        if len({source.resolve() for source in paths}) < len(paths):
            raise InputError(f"One table is given for two splits: {listing(paths)}. Give each split its own.")
        if self.classes_only:
            reader = ClassReader(**{option.name: getattr(self, option.name) for option in fields(ClassReader)})
            layouts = self._layouts(lambda _: False, path, others)
            return self._with_places(reader.datasets(layouts), layouts)
        if (ontology := self.ontology_given()) is None:
            raise needs_ontology(path)
        if not isinstance(ontology, Ontology):
            ontology = Ontology(ontology, aliases=self.aliases, skip_missing_imports=self.skip_missing_imports)
        classes, concepts = (names and ontology.expanded(names) for names in (self.classes, self.concepts))
        shared = ("resize", "white_level", "class_column", "group", "minus_one", "means_none", "held_out")
        assembly = Assembly(
            ontology,
            Corrections(self.corrections, ontology),
            classes,
            concepts,
            wanted_shape(self.image_shape),
            **{name: getattr(self, name) for name in shared},
        )
        layouts = self._layouts(ontology.knows, path, others)
        loaded = {"train": assembly.dataset(layouts["train"])}
        assembly = assembly.like(loaded["train"], layouts["train"])
        loaded |= {split: assembly.dataset(layout) for split, layout in layouts.items() if split != "train"}
        assembly.corrections.require_used(paths)
        _require_apart({f"{layouts[split].table.path} ({split})": part for split, part in loaded.items()})
        return self._with_places(loaded, layouts)

    def _with_places(self, loaded: Mapping[str, ConceptDataset], layouts: Mapping[str, Layout]) -> Parts:
        path = Path(self.data)
        folders = [*(layout.folder for layout in layouts.values()), path if path.is_dir() else path.parent]
        folders += [Path(self.images)] if self.images else []
        placed = with_places(loaded, folders, *(getattr(self, name) for name in _PLACE_OPTIONS))
        return Parts(placed["train"], placed.get("validation"), placed.get("test"))

    def _layouts(self, knows: Callable[[str], bool], path: Path, others: Sequence[Path | None]) -> dict[str, Layout]:
        """The data's own splits, unless the user gives others."""
        images = Path(self.images) if self.images else None
        reader = LayoutReader(knows, self.class_column, self.ignore, images, self.masks)
        parts = reader.splits(path)
        training = only_part(parts, path, "train")
        if divided := describe_others(parts, training):
            log.info("%s: %s training rows, with %s rows kept apart", path, f"{len(training.table.rows):,}", divided)
        layouts = parts if divided else {"train": training}
        for split, other in zip(SPLITS[1:], others, strict=True):
            if other:
                given = only_part(reader.splits(other), other, split)
                if split in layouts and layouts[split].table.path.resolve() != given.table.path.resolve():
                    warn(f"{path}: its {len(layouts[split].table.rows):,} {split} rows are not used, as {other} is.")
                layouts[split] = given
        return layouts
