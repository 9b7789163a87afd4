"""What each kind of model must tell us, before we know how it takes its images."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from ...errors import InputError
from ..classifier import Classifier


def wrong_shape(taken: Sequence[int | None], given: Sequence[int]) -> InputError:
    return InputError(f"The model takes inputs of shape {taken}, but the images are {tuple(given)}. Resize them.")


class Unopened(ABC):
    """Images are pixels from 0 to 255, and `preprocessing` is one of the pixel scales. A default means "not known".

    `image_shape` is (H, W, C), with None where the model leaves it open. `usual_size` is then the size to try first.
    `is_exclusive` is whether it was trained to choose one class. A model with a `published_resize` comes with its
    own preprocessing, so none is tried.
    """

    image_shape: tuple[int | None, ...]
    usual_size: tuple[int, int] | None = None
    takes_any_size = False
    class_names: Sequence[str] = ()
    is_exclusive: bool | None = None
    published_resize: str | None = None

    def for_classes(self, classes: Sequence[str]) -> Self:
        """With only the outputs of these classes, if it names them among others."""
        return self

    @abstractmethod
    def scores(self, images: np.ndarray, preprocessing: str) -> np.ndarray | None:
        """None if it cannot take images of this size."""

    @abstractmethod
    def classifier(self, image_shape: tuple[int, ...], preprocessing: str) -> Classifier: ...

    def verify(self, classifier: Classifier, images: np.ndarray, preprocessing: str) -> None:  # noqa: B027
        """Refuse a classifier that was converted, if it does not give the model's own scores."""

    def scales_itself(self, image_shape: tuple[int, ...]) -> bool:
        return False

    def statistics_misfit(self, images: np.ndarray, preprocessing: str) -> float:
        """How far these inputs lie from those that it remembers from its training."""
        return np.inf

    def gives_logits(self, images: np.ndarray, preprocessing: str) -> bool:
        return False
