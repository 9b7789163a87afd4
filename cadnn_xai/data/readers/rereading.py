"""Read a data set's image files again, at another size or in another way."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError, raise_all
from ..dataset import ConceptDataset
from .cropping import cropped_to_masks
from .images import read_set


def read_again(
    data: ConceptDataset, image_shape: Sequence[int | None] | None, resize: str, rows: Any = None
) -> ConceptDataset:
    """The same labels with new pixels, which boxes, points and masks follow. Some `rows` are read without progress."""
    part = data if rows is None else data.subset(rows)
    if part.files is None:
        raise InputError("These images were not read from files, so they cannot be read again.")
    files, quiet = list(map(Path, part.files)), rows is not None
    images, problems, white_level = read_set(files, image_shape, resize, data.white_level, quiet)
    raise_all("The data set", problems)
    part = part.replaced(images=images, white_level=white_level, resize=resize)
    return cropped_to_masks(part) if part.is_cropped else part
