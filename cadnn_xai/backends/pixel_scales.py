"""What a classifier may need done to pixels from 0 to 255. Each works on an array or on a framework's tensor."""

from collections.abc import Callable, Sequence
from typing import Any

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_SCALES: dict[str, Callable[[Any], Any]] = {
    "none": lambda x: x,
    "unit": lambda x: x / 255,
    "symmetric": lambda x: x / 127.5 - 1,
    "imagenet": lambda x: (x / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION,
    "caffe": lambda x: x[..., ::-1] - (103.939, 116.779, 123.68),
}
# The same scales on pixels that OpenCV read. Caffe's own reversal then brings them back to RGB.
_AFTER_REVERSAL = {"bgr": "none", "unit-bgr": "unit", "symmetric-bgr": "symmetric", "imagenet-bgr": "imagenet",
                   "caffe-rgb": "caffe"}  # fmt: skip
PREPROCESSINGS = (*_SCALES, *_AFTER_REVERSAL)


def preprocessings_for(channels: int) -> tuple[str, ...]:
    """The commonest first."""
    return PREPROCESSINGS if channels == 3 else PREPROCESSINGS[:3]


def crop_margins(size: Sequence[int], crop: float) -> list[int]:
    """What to take off each end of each side, to keep the central `crop` of it and at least one pixel."""
    return [min(round(side * (1 - crop) / 2), (side - 1) // 2) for side in size]


def scaled(images: Any, preprocessing: str) -> Any:
    if preprocessing in _AFTER_REVERSAL:
        images, preprocessing = images[..., ::-1], _AFTER_REVERSAL[preprocessing]
    return _SCALES[preprocessing](images)
