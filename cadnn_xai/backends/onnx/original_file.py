"""An ONNX file as an `Original`."""

import re
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner

from ...errors import InputError, listing, said
from ..original import Original, image_layout
from .files import read_model
from .graph import LEAST_OPSET
from .sessions import Arrays, Session
from .structure import declared_shape, fed_inputs, opset_of

_UNKNOWN_OPERATOR = re.compile(
    r"No Op registered for (\S+)|(\S+?)\(-?\d+\) is not a registered|Could not find an implementation for (\w+)"
)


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


def _input_shape(model: onnx.ModelProto) -> list[int | None]:
    """If no side is stated, a model that moves the last axis forward before it convolves has its channels there."""
    shape = declared_shape(fed_inputs(model)[0])
    first = next((node for node in model.graph.node if node.op_type in ("Conv", "Transpose")), None)
    moves_channels = first and any(list(attribute.ints) == [0, 3, 1, 2] for attribute in first.attribute)
    return [*shape[:3], 3] if shape[1:] == [None] * 3 and moves_channels else shape


class OnnxFile(Original):
    def __init__(self, path: Path) -> None:
        self.name, self._model = str(path), read_model(path)
        if len(inputs := fed_inputs(self._model)) != 1:
            names = listing(entry.name for entry in inputs)
            raise InputError(f"{path}: takes {len(inputs)} inputs ({names}). Export it with the image as its only one.")
        self._session, self._input = started(path, self._model), inputs[0].name
        self.layout, self.image_shape = image_layout(path, _input_shape(self._model))
        self.dtype = onnx.helper.tensor_dtype_to_np_dtype(inputs[0].type.tensor_type.elem_type)

    def outputs(self, inputs: np.ndarray) -> Arrays | None:
        try:
            return self._session({self._input: inputs})
        except Exception as error:
            batch = fed_inputs(self._model)[0].type.tensor_type.shape.dim[0]
            if len(inputs) > 1 and batch.dim_value < 1 and self.outputs(inputs[:1]):
                batch.dim_value = 1  # a traced model can declare any batch, and still have its example's built in
                self._session = started(self.name, self._model)
                return self.outputs(inputs)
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
