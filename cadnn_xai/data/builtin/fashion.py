"""Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017; MIT licence, Zalando SE), with classes derived by the ontology."""

import gzip
import hashlib
import http.client
import os
import urllib.request
import zlib
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.files import PathLike, read_bytes, staged
from ...io.progress import log
from ...logic.justify.ontology import Ontology
from ..dataset import ConceptDataset

BUNDLED = Path(__file__).parent / "bundled"
SAMPLE = BUNDLED / "fashion-mnist-sample.npz"
CLASSES = ("Top", "Bottom", "Shoe", "Bag")
CONCEPTS = ("TShirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "BagItem", "AnkleBoot")
DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
DOWNLOAD_URL = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"
# Checksums are of the unpacked bytes, since Debian packs the same files again.
FILES = {
    "train_images": ("train-images-idx3-ubyte.gz", "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"),
    "train_labels": ("train-labels-idx1-ubyte.gz", "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"),
    "test_images": ("t10k-images-idx3-ubyte.gz", "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b"),
    "test_labels": ("t10k-labels-idx1-ubyte.gz", "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"),
}
_MOST_BYTES = 64 << 20
_HOW_TO_SUPPLY = (
    f"Put {', '.join(name for name, _ in FILES.values())} from https://github.com/zalandoresearch/fashion-mnist in a "
    "folder, and name it with --images (folder= in Python); or install Debian's dataset-fashion-mnist."
)


def _find(folder: Path, name: str) -> Path | None:
    return next((path for path in (folder / name, folder / name.removesuffix(".gz")) if path.is_file()), None)


def _read_folder(folder: Path) -> dict[str, np.ndarray]:
    arrays = {}
    for key, (name, checksum) in FILES.items():
        if (path := _find(folder, name)) is None:
            raise InputError(f"{folder}: has no {name}. {_HOW_TO_SUPPLY}")
        data = read_bytes(path, _MOST_BYTES)
        try:
            if path.suffix == ".gz":
                with gzip.open(path) as file:
                    data = file.read(_MOST_BYTES)
        except (OSError, EOFError, zlib.error):
            data = b""
        if hashlib.sha256(data).hexdigest() != checksum:
            raise InputError(f"{path}: is damaged, or is not Fashion-MNIST (its checksum differs). {_HOW_TO_SUPPLY}")
        is_images = key.endswith("images")
        array = np.frombuffer(data, np.uint8, offset=16 if is_images else 8)
        arrays[key] = (array.reshape(-1, 28, 28) if is_images else array).copy()
    return arrays


def _download(cache: Path) -> dict[str, np.ndarray]:
    try:
        with staged(cache, force=True) as draft:
            for name, _ in FILES.values():
                log.info("Downloading %s", DOWNLOAD_URL + name)
                with urllib.request.urlopen(DOWNLOAD_URL + name, timeout=30) as response:
                    (draft / name).write_bytes(response.read(_MOST_BYTES))
            return _read_folder(draft)
    except (OSError, http.client.HTTPException) as error:
        raise InputError(
            f"Fashion-MNIST is not on this machine, and its download failed ({error}). {_HOW_TO_SUPPLY}"
        ) from error


def read_official(folder: PathLike | None) -> dict[str, np.ndarray]:
    if folder is not None:
        return _read_folder(Path(folder))
    cache = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser() / "datasets" / "fashion-mnist"
    for known in (DEBIAN_FOLDER, cache):
        if all(_find(known, name) for name, _ in FILES.values()):
            return _read_folder(known)
    return _download(cache)


def load_fashion_mnist(*, full: bool = False, folder: PathLike | None = None) -> tuple[ConceptDataset, ConceptDataset]:
    """The training and test sets. Concepts are the ten original labels; classes are Top, Bottom, Shoe and Bag.

    Args:
        full: all 60,000 and 10,000 images, in place of the bundled 10,000 and 2,000. They are read from Debian's
            package or Keras's cache, or else downloaded into that cache.
        folder: where the four original files are. Implies `full`.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> test
    <ConceptDataset: 2,000 images of 28x28x1; Top, Bottom, Shoe, Bag; 10 concepts>
    """
    if full or folder is not None:
        arrays = read_official(folder)
    else:
        with np.load(SAMPLE) as sample:
            arrays = dict(sample)
    ontology = Ontology(BUNDLED / "fashion.owl")
    train, test = (
        ConceptDataset(
            arrays[f"{split}_images"],
            ontology=ontology,
            classes=CLASSES,
            concepts=CONCEPTS,
            concept_labels=arrays[f"{split}_labels"],
        ).replaced(copy_group=np.arange(len(arrays[f"{split}_labels"])))  # copies are too rare to search for
        for split in ("train", "test")
    )
    return train, test
