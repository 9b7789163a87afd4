"""The data that a name on the command line stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError, listing, require_choice, suggest
from ..justify.ontology import Ontology
from .builtin.fashion import load_fashion_mnist
from .builtin.trains.generator import make_trains
from .builtin.trains.scene import HEIGHT, WIDTH
from .dataset import ConceptDataset
from .readers.images import RESIZE_METHODS, wanted_shape
from .readers.label_table import load_dataset

# Each with the shape of its images.
BUILT_IN = {"fashion-mnist-sample": (28, 28, 1), "fashion-mnist": (28, 28, 1), "trains": (HEIGHT, WIDTH, 3)}
TRAINS_COUNTS = (8_000, 2_000)
TEST_SHARE = 0.2


@dataclass(frozen=True)
class Source:
    """A built-in name or a label table, with the options of `load_dataset`."""

    data: str = "fashion-mnist-sample"
    ontology: str | Path | Ontology | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    classes: Sequence[str] | None = None
    concepts: Sequence[str] | None = None
    images: str | Path | None = None
    image_shape: Sequence[int | None] | None = None
    resize: str = "bilinear"
    ignore: Sequence[str] = ()

    def load(self) -> tuple[ConceptDataset, ConceptDataset | None]:
        """The training and test images. A table has no test images of its own."""
        if self.data not in BUILT_IN:
            return self._table(), None
        unused = [name for name in ("ontology", "aliases", "ignore") if getattr(self, name)]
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
        return train, test

    def split(self) -> tuple[ConceptDataset, ConceptDataset]:
        """As `load`, but a table gives up a fixed fifth of its rows for testing."""
        train, test = self.load()
        return train.split(TEST_SHARE) if test is None else (train, test)

    def _table(self) -> ConceptDataset:
        path = Path(self.data)
        if not path.exists():
            raise InputError(
                f"{path}: is not a file, a folder or one of {listing(BUILT_IN)}.{suggest(self.data, BUILT_IN)}"
            )
        beside = (path if path.is_dir() else path.parent) / "ontology.owl"
        ontology = self.ontology or (beside if beside.is_file() else None)
        if ontology is None:
            raise InputError(f"{path}: labels need their ontology. Give it with --ontology FILE.")
        return load_dataset(
            path,
            ontology=ontology if isinstance(ontology, Ontology) else Ontology(ontology, aliases=self.aliases),
            **{
                name: getattr(self, name)
                for name in ("classes", "concepts", "images", "image_shape", "resize", "ignore")
            },
        )
