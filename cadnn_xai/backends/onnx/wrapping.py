"""Make one graph of a model, with what goes before and after it, and find its layers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto

from ...errors import InputError
from ..classifier import Classifier
from ..original import Original
from . import arrays
from .classifier import IMAGES, SCORES, THEIRS, GraphLayout, OnnxClassifier
from .graph import EXAMPLES, GraphBuilder, Tensor
from .layers import Tap, channel_axes, default_layers, taps_of
from .names import activated, tensors_by_name
from .original_file import started
from .sessions import Session
from .structure import declared_shape, downstream, fed_inputs, is_bypassed, opset_of

_TOLERANCE = 1e-4  # of the largest output, or of 1
_HALF_PRECISION_TOLERANCE = 1e-2


def published_scale(original: Original, images: Any, xp: Any = np) -> Any:
    if (published := original.published) is None:
        return images
    ordered = (
        images if list(published.channels) == sorted(published.channels) else xp.take(images, published.channels, 3)
    )
    return ordered * published.factors + published.offsets


class Converted:
    """A model in ONNX, for images of one shape. `examples` are its outputs for blank ones, by its own names."""

    def __init__(self, original: Original, image_shape: Sequence[int]) -> None:
        blank = original.inputs(np.zeros((EXAMPLES, *image_shape), np.float32))
        if (examples := original.outputs(blank)) is None:
            raise InputError(f"{original.name}: cannot take images of shape {tuple(image_shape)}. Give --image-size.")
        self._original, self.examples, self._model = original, examples, original.as_onnx(blank.shape[1:])
        self._outputs = dict(zip(examples, (entry.name for entry in self._model.graph.output), strict=False))
        (self._input,) = fed_inputs(self._model)
        seen = downstream(self._model.graph.node, self._input.name)
        nodes = [node for node in self._model.graph.node if node.output[0] in seen]
        seen.remove(self._input.name)
        named = {name: tensor for name, tensor in tensors_by_name(nodes).items() if tensor in seen}
        further = sorted({*named.values()} - {entry.name for entry in self._model.graph.output})
        try:
            values = Session(self._model.SerializeToString(), further, once=True)({self._input.name: blank})
        except Exception:
            started(original.name, self._model)  # which says why, if it is the model that is at fault
            raise
        axes = channel_axes(nodes, {self._input.name: 1 if original.layout == "CHW" else 3})
        self._active, self._taps = {THEIRS + tensor for tensor in activated(nodes)}, dict[str, Tap]()
        for name, tensor in named.items():
            array = values[tensor]
            if isinstance(array, np.ndarray) and array.dtype.kind == "f" and array.shape[:1] == (EXAMPLES,):
                self._taps |= taps_of(name, THEIRS + tensor, array, axes.get(tensor), image_shape)

    def _tidy(self, model: ModelProto) -> None:
        for node in model.graph.node:
            # An exporter's notes hold paths and lines of the user's source code, which must not reach a shared file.
            del node.metadata_props[:]
            node.ClearField("doc_string")
            # A node that only counts the images looks at the raw ones, so that `finish` need not scale any.
            bounds = {attribute.name: attribute.i for attribute in node.attribute}
            if node.op_type == "Shape" and node.input[0] == THEIRS + self._input.name and bounds.get("end") == 1:
                node.input[0] = IMAGES

    def classifier(
        self,
        image_shape: Sequence[int],
        before: Callable[[Tensor], Tensor],
        output: str,
        after: Callable[[Tensor], tuple[Tensor, Mapping[str, Tensor]]],
    ) -> OnnxClassifier:
        """`before` scales the pixels. From the model's `output`, `after` gives the scores and any further layers."""
        graph = GraphBuilder(opset := opset_of(self._model), batch_size := declared_shape(self._input)[0])
        inputs = {self._input.name: self._original.inputs(before(graph.input(IMAGES, image_shape)), arrays)}
        (given,) = graph.call(self._model, THEIRS, inputs, {self._outputs[output]: self.examples[output]}).values()
        scores, further = after(arrays.asarray(given, np.float32))
        model = graph.finished({SCORES: scores})
        self._tidy(model)
        computed = {name for node in model.graph.node for name in node.output}
        if not (taps := {name: tap for name, tap in self._taps.items() if tap.tensor in computed}):
            raise InputError(
                f"{self._original.name}: has no layer to read. Export it with its modules, not as one node."
            )
        sequences = {tap.tensor for tap in taps.values() if len(tap.stored) == 2}
        trunk = {tensor for tensor in sequences if not is_bypassed(model, tensor)}
        defaults = [*default_layers(taps, self._active, trunk), *further]
        taps |= {name: Tap(layer.name, layer.shape[1:], "float32", layer.shape[1:]) for name, layer in further.items()}
        layout = GraphLayout(
            image_shape=image_shape,
            batch_size=batch_size,
            opset=opset,
            class_count=scores.shape[1],
            taps=taps,
            defaults=defaults,
        )
        return OnnxClassifier(model.SerializeToString(), layout)


def require_same(original: Original, expected: np.ndarray, classifier: Classifier, images: np.ndarray) -> None:
    """Each image goes through alone, which also shows up a model that mixes the images of a batch."""
    given = np.concatenate([classifier.scores(image[None]) for image in images])
    tolerance = _HALF_PRECISION_TOLERANCE if original.dtype == np.float16 else _TOLERANCE
    if not (gap := np.abs(given - expected).max()) <= tolerance * max(1, np.abs(expected).max()):
        raise InputError(
            f"{original.name}: on your images, its outputs in ONNX differ from its own by up to {gap:.2g}, so it is "
            "not explained. Check that it was in eval() mode when it was exported, and that its forward pass keeps "
            "no state and draws no random numbers."
        )
