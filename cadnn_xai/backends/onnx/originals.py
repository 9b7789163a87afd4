"""A model as its own framework runs it, before it is wrapped as a `Classifier`. An ONNX file is the plainest kind."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx.inliner

from ...errors import InputError, listing
from .files import read_model
from .graph import LEAST_OPSET
from .sessions import Arrays, Session
from .structure import declared_shape, fed_inputs, opset_of

_CHANNEL_COUNTS = (1, 3)
_UNKNOWN_OPERATOR = re.compile(
    r"No Op registered for (\S+)|(\S+?)\(-?\d+\) is not a registered|Could not find an implementation for (\w+)"
)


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
    def outputs(self, inputs: np.ndarray) -> Arrays | None:
        """None if it cannot take inputs of this size."""

    @abstractmethod
    def as_onnx(self, input_shape: tuple[int, ...]) -> onnx.ModelProto:
        """With the same outputs in the same order. `input_shape` is that of one image."""

    def inputs(self, images: Any, xp: Any = np) -> Any:
        """(N, H, W, C) images, in its layout and its type."""
        arranged = xp.transpose(images, (0, 3, 1, 2)) if self.layout == "CHW" else images
        return xp.asarray(arranged[..., 0] if self.layout == "HW" else arranged, self.dtype)


def said(error: BaseException) -> str:
    return " ".join(str(error).split())[:300]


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


def started(name: object, model: onnx.ModelProto) -> Session:
    try:
        return Session(model.SerializeToString())
    except Exception as error:  # ONNX Runtime's types have no base of their own
        if unknown := _UNKNOWN_OPERATOR.search(str(error)):
            raise InputError(
                f"{name}: uses the operator {unknown[unknown.lastindex or 0]}, which ONNX Runtime does not have. "
                "Export the model with standard operators, or upgrade onnxruntime."
            ) from error
        raise InputError(f"{name}: ONNX Runtime cannot load it. Export it again. (It said: {said(error)})") from error


class OnnxFile(Original):
    def __init__(self, path: Path) -> None:
        self.name, self._model = str(path), read_model(path)
        if len(inputs := fed_inputs(self._model)) != 1:
            names = listing(entry.name for entry in inputs)
            raise InputError(f"{path}: takes {len(inputs)} inputs ({names}). Export it with the image as its only one.")
        self._session, self._input = started(path, self._model), inputs[0].name
        self.layout, self.image_shape = image_layout(path, declared_shape(inputs[0]))
        self.dtype = onnx.helper.tensor_dtype_to_np_dtype(inputs[0].type.tensor_type.elem_type)

    def outputs(self, inputs: np.ndarray) -> Arrays | None:
        try:
            return self._session({self._input: inputs})
        except Exception as error:
            if None in self.image_shape:
                return None  # a model that states no size may still take only some
            raise InputError(
                f"{self.name}: fails on images of its own size. Export it again. ({said(error)})"
            ) from error

    def as_onnx(self, input_shape: tuple[int, ...]) -> onnx.ModelProto:
        model = onnx.inliner.inline_local_functions(self._model) if self._model.functions else self._model
        if opset_of(model) >= LEAST_OPSET:
            return model
        try:
            return onnx.version_converter.convert_version(model, LEAST_OPSET)
        except (RuntimeError, onnx.version_converter.ConvertError) as error:
            raise InputError(
                f"{self.name}: its opset {opset_of(model)} cannot be brought up to {LEAST_OPSET}. Export it again, "
                f"with opset {LEAST_OPSET} or later. ({said(error)})"
            ) from error
