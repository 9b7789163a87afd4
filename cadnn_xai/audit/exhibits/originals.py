"""A label is hard to judge from the network's small copy, so a page shows images from their files where it can."""

from functools import cached_property
from pathlib import Path

import numpy as np

from ...data.dataset import ConceptDataset
from ...data.readers.images import RESIZE_METHODS, read_image, typical_shape
from ...errors import InputError

_WORTH_READING = 1.5


class Originals:
    def __init__(self, data: ConceptDataset) -> None:
        self._files = None if data.is_cropped else data.files  # which would show another part
        self._shape, self._resize = data.images.shape[1:], data.resize

    @cached_property
    def _scale(self) -> float:
        """A method such as bicubic-256 would cut another part out of a larger picture."""
        if self._files is None or self._resize not in RESIZE_METHODS:
            return 1
        return float(typical_shape(list(map(Path, self._files)), self._resize, 10_000)[0] / self._shape[0])

    def read(self, row: int, most_pixels: int) -> np.ndarray | None:
        """The same part of the picture, larger. None if the file has little more to show."""
        height, width, channels = self._shape
        try:
            if (scale := min(self._scale, (most_pixels / height / width) ** 0.5)) < _WORTH_READING:
                return None
            shape = round(scale * height), round(scale * width), channels
            return read_image(Path(self._files[row]), shape, self._resize)  # type: ignore[index]
        except (InputError, OSError):  # the files have gone since they were read
            return None
