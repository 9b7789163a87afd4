"""A model as its own framework runs it, before it is converted to ONNX and wrapped as a `Classifier`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import InputError

if TYPE_CHECKING:
    from onnx import ModelProto

_CHANNEL_COUNTS = (1, 3)


class Published(NamedTuple):
    """How a model's publisher prepares its images: resized, then with `channels` in this order, scaled and shifted."""

    size: tuple[int, int]
    resize: str
    channels: Sequence[int]
    factors: np.ndarray
    offsets: np.ndarray


class Original(ABC):
    """`image_shape` is (H, W, C), with None where the model leaves it open. `layout` orders the axes of its input."""

    name: str
    image_shape: tuple[int | None, ...]
    layout = "CHW"
    dtype: Any = np.float32
    published: Published | None = None
    class_names: Sequence[str] = ()
    is_exclusive: bool | None = None

    @abstractmethod
    def outputs(self, inputs: np.ndarray) -> dict[str, np.ndarray] | None:
        """None if it cannot take inputs of this size."""

    @abstractmethod
    def as_onnx(self, input_shape: tuple[int, ...]) -> "ModelProto":
        """With the same outputs in the same order. `input_shape` is that of one image."""

    def inputs(self, images: Any, xp: Any = np) -> Any:
        """(N, H, W, C) images, in its layout and its type."""
        arranged = xp.transpose(images, (0, 3, 1, 2)) if self.layout == "CHW" else images
        return xp.asarray(arranged[..., 0] if self.layout == "HW" else arranged, self.dtype)


def image_layout(name: object, shape: Sequence[int | None]) -> tuple[str, tuple[int | None, ...]]:
    """The layout and the (H, W, C) of an input of this shape, which starts with the batch."""
    sides = tuple(shape[1:])
    if len(sides) == 2:
        return "HW", (*sides, 1)
    if len(sides) != 3:
        raise InputError(
            f"{name}: takes an input of shape {tuple(shape)}, which is no batch of images. Export it for one."
        )
    if sides[0] not in _CHANNEL_COUNTS and (sides[2] in _CHANNEL_COUNTS or (sides[0] or 0) > (sides[2] or np.inf)):
        return "HWC", sides
    return "CHW", (*sides[1:], sides[0])
