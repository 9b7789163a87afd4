"""Where in an image its labels were drawn: boxes, points and masks, which follow the image to any size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from .decoding import KERAS_READINGS
from .images import size_before_crop

Size = tuple[float, float]
SHARES, PERCENT = (1, 1), (100, 100)  # the sizes of drawings that are not in pixels
_T = Image.Transpose
# What brings a stored picture upright, for each EXIF orientation.
_UPRIGHT = {
    2: _T.FLIP_LEFT_RIGHT,
    3: _T.ROTATE_180,
    4: _T.FLIP_TOP_BOTTOM,
    5: _T.TRANSPOSE,
    6: _T.ROTATE_270,
    7: _T.TRANSVERSE,
    8: _T.ROTATE_90,
}


class Mark(NamedTuple):
    """`names` are the labels that it shows. `kind` is `box`, `points`, `polygon` or `mask`.

    `coordinates` are x, y, x, y and so on. A mask has `picture`, which makes it on demand, at any size. A mark that
    came apart from its image's drawing has `drawn_at`: the size of the upright picture that it was drawn on.
    """

    names: tuple[str, ...]
    kind: str
    coordinates: Sequence[float] = ()
    picture: Callable[[], Image.Image] | None = None
    drawn_at: Size | None = None
    file: Path | None = None  # of a mask that has one to itself


@dataclass
class Drawing:
    """One image's marks. `size` is the width and height that they were drawn at, if that is not the file's own."""

    size: Size | None = None
    marks: list[Mark] = field(default_factory=list)


@dataclass(frozen=True)
class MarkedImage:
    """A drawing with its file's stored size and orientation, so that it can be placed without opening the file.

    `window` is the part that was then cropped to: left, top, right and bottom, as shares of the image as it is read.
    """

    drawing: Drawing
    stored: Size
    orientation: int
    window: Sequence[float] | None = None

    @property
    def upright(self) -> Size:
        return self.stored[::-1] if self.orientation in (5, 6, 7, 8) else self.stored

    def is_rescaled(self) -> bool:
        return self.drawing.size not in (None, SHARES, PERCENT, self.stored, self.upright)

    def _turn(self, mark: Mark, resize: str) -> int:
        """The orientation that takes the picture as it was drawn on to the picture as it is read."""
        drawn_unturned = (mark.drawn_at or self.drawing.size) == self.stored != self.upright
        if drawn_unturned == (resize in KERAS_READINGS):
            return 1
        return self.orientation if drawn_unturned else {6: 8, 8: 6}.get(self.orientation, self.orientation)

    def _kept_share(self, shape: Sequence[int], resize: str) -> np.ndarray:
        """How much of the width and of the height a crop keeps."""
        if larger := size_before_crop(resize, self.upright):  # type: ignore[arg-type]
            return np.array([shape[1], shape[0]]) / larger
        scales = np.array([shape[1], shape[0]]) / self.upright
        return scales / scales.max() if resize == "crop" else np.ones(2)

    def _kept(self, shape: Sequence[int], resize: str) -> np.ndarray:
        """The first and the last corner of what is left after every crop, as shares of the whole picture."""
        return 0.5 + (np.reshape(self.window or (0, 0, 1, 1), (2, 2)) - 0.5) * self._kept_share(shape, resize)

    def stretch(self, shape: Sequence[int], resize: str) -> np.ndarray:
        """How many pixels across and down each of the file's becomes."""
        size = self.stored if resize in KERAS_READINGS else self.upright
        return np.asarray((shape[1], shape[0]) / (np.ptp(self._kept(shape, resize), axis=0) * size))

    def placed(self, mark: Mark, shape: Sequence[int], resize: str) -> np.ndarray:
        """(N, 2) coordinates, in the pixels that `read_image` gives. A crop may leave some outside."""
        size, (first, last) = mark.drawn_at or self.drawing.size or self.upright, self._kept(shape, resize)
        shares, turn = np.reshape(np.array(mark.coordinates, float), (-1, 2)) / size, self._turn(mark, resize)
        shares = shares[:, ::-1] if turn in (5, 6, 7, 8) else shares
        shares = np.where([turn in (2, 3, 6, 7), turn in (3, 4, 7, 8)], 1 - shares, shares)
        return ((shares - first) / (last - first) * (shape[1], shape[0])).round(6)

    def painted(self, mark: Mark, shape: Sequence[int], resize: str) -> np.ndarray:
        """A polygon or a mask as (H, W) truth values."""
        size = shape[1], shape[0]
        if mark.picture is None:
            from matplotlib.path import Path  # Pillow's polygons come out a pixel too large

            centres = np.indices(size).T.reshape(-1, 2) + 0.5
            return Path(self.placed(mark, shape, resize)).contains_points(centres).reshape(shape[:2])
        picture = mark.picture()
        if (turn := self._turn(mark, resize)) in _UPRIGHT:
            picture = picture.transpose(_UPRIGHT[turn])
        kept = tuple((self._kept(shape, resize) * picture.size).ravel())
        return np.asarray(picture.resize(size, Image.Resampling.NEAREST, kept)) > 0
