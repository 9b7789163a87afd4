"""A published network with no class head, as the frozen start of a CADNN."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...errors import InputError
from ..original import Original
from ..pixel_scales import crop_margins
from . import arrays
from .classifier import IMAGES, OnnxClassifier
from .graph import LEAST_OPSET, GraphBuilder, Tensor
from .layers import grid_of
from .networks import FEATURES
from .remembering import Memory, RememberingClassifier
from .sessions import Session
from .wrapping import Converted, published_scale, require_same


class FrozenBackbone:
    """It sees the central `crop` of images of `image_shape`, at `size` if it takes that, and otherwise at its own."""

    def __init__(self, original: Original, image_shape: Sequence[int], size: Sequence[int], crop: float) -> None:
        self._original, self._image_shape = original, tuple(image_shape)
        self._margins = crop_margins(image_shape[:2], crop)
        takes_size = original.outputs(original.inputs(np.zeros((1, *size, 3), np.float32))) is not None
        self._seen_shape = (*size, 3) if takes_size else tuple(side or 0 for side in original.image_shape)
        self._converted = Converted(original, self._seen_shape)
        self._output, example = next(iter(self._converted.examples.items()))
        if example.ndim not in (2, 3, 4):
            raise InputError(f"{original.name}: gives no features of an image, but the shape {example.shape[1:]}.")
        self.width = self._pooled(example).shape[1]
        self._plain = self._whole(lambda features: features)
        self._memory = Memory(self._plain)
        self.extractor = RememberingClassifier(self._plain, self._memory)

    def _seen(self, images: Tensor) -> Tensor:
        (top, left), (height, width, channels) = self._margins, self._image_shape
        kept = images[:, top : height - top, left : width - left] if top or left else images
        coloured = arrays.take(kept, [0, 0, 0], 3) if channels == 1 else kept
        return coloured if coloured.shape[1:] == self._seen_shape else arrays.resized(coloured, self._seen_shape[:2])

    def _pooled(self, output: Any, xp: Any = np) -> Any:
        """A transformer's class token beside the mean of its patches, or the mean of a feature map."""
        if len(output.shape) != 3:
            return xp.mean(output, (2, 3)) if len(output.shape) == 4 else output
        before = (grid_of(output.shape[1], self._seen_shape) or (0,))[0]
        return xp.concatenate([*[output[:, 0]] * bool(before), xp.mean(output[:, before:], 1)], 1)

    def classifier(self, scores_of: Callable[[Tensor], Tensor]) -> OnnxClassifier:
        """With its features as the last layer."""
        return RememberingClassifier(self._whole(scores_of), self._memory)

    def _whole(self, scores_of: Callable[[Tensor], Tensor]) -> OnnxClassifier:
        def after(output: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
            features = self._pooled(output, arrays)
            return scores_of(features), {FEATURES: features}

        def before(images: Tensor) -> Tensor:
            return published_scale(self._original, self._seen(images), arrays)

        return self._converted.classifier(self._image_shape, before, self._output, after)

    def verify(self, images: np.ndarray) -> None:
        """The original is given these images as the graph has cropped and resized them."""
        graph = GraphBuilder(LEAST_OPSET)
        sizing = graph.finished({"seen": self._seen(graph.input(IMAGES, self._image_shape))})
        seen = Session(sizing.SerializeToString())({IMAGES: images.astype(np.float32)})["seen"]
        outputs = self._original.outputs(self._original.inputs(published_scale(self._original, seen))) or {}
        require_same(self._original, self._pooled(outputs[self._output]), self.extractor, images)
