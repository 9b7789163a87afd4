"""A user's Keras model or file, before we know how it takes its images."""

import math
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ...errors import InputError
from ...io.files import PathLike
from ..opening.unopened import Unopened, wrong_shape
from . import hints
from .adapting import with_one_output, with_own_inputs
from .classifier import KerasClassifier
from .graphs import as_floats
from .inputs import declared_shape, fits, image_shape_of, model_input, single_output
from .model_files import load_model, private_copy
from .settings import keras_defaults
from .tapping import Tapped


def _check_input(model: keras.Model, image_shape: tuple[int, ...]) -> None:
    shape = declared_shape(model)
    accepted = [image_shape, (math.prod(image_shape),), *([image_shape[:2]] if image_shape[2] == 1 else [])]
    if shape and not any(fits(shape, option) for option in accepted):
        raise wrong_shape(shape, image_shape)


class UnopenedKeras(Unopened):
    """It works on a copy. A stated `preprocessing` takes the place of any that the model has beside its layers."""

    @keras_defaults()
    def __init__(
        self,
        model: "keras.Model | PathLike",
        preprocessing: str,
        output: str | None,
        custom_objects: Mapping[str, Any] | None,
        safe_mode: bool,
    ) -> None:
        is_file = isinstance(model, str | os.PathLike)
        copy = load_model(Path(model), custom_objects, safe_mode) if is_file else private_copy(model, custom_objects)
        self._model, self._stated_preprocessing, self._output = copy, preprocessing, output
        self.image_shape, self.usual_size = image_shape_of(copy), hints.hinted_size(copy)
        self.takes_any_size = None in self.image_shape[:2] and len(declared_shape(copy) or "HW") > 1
        self.class_names, self.is_exclusive = hints.named_classes(model), hints.loss_is_exclusive(model)
        self._adapted, self._tapped = cache(self._adapt), cache(self._tap)

    @keras_defaults()
    def _adapt(self, image_shape: tuple[int, ...]) -> keras.Model | None:
        model = with_own_inputs(self._model, image_shape, self._stated_preprocessing)
        _check_input(model, image_shape)
        try:
            model = with_one_output(model, image_shape, self._output)
            model(model_input(model, tf.zeros((1, *image_shape)), "none"), training=False)
        except InputError:
            raise
        except (ValueError, tf.errors.InvalidArgumentError):
            return None  # a model that states no size may still take only some
        return model

    def _tap(self, image_shape: tuple[int, ...]) -> Tapped:
        return KerasClassifier.of(self._adapted(image_shape), image_shape).tapped

    def _tapped_on(self, images: np.ndarray, preprocessing: str) -> tuple[Tapped, tf.Tensor]:
        tapped = self._tapped(images.shape[1:])
        return tapped, model_input(tapped.model, as_floats(images), preprocessing)

    @keras_defaults()
    def scores(self, images: np.ndarray, preprocessing: str) -> np.ndarray | None:
        if (model := self._adapted(images.shape[1:])) is None:
            return None
        return np.asarray(single_output(model(model_input(model, as_floats(images), preprocessing), training=False)))

    def classifier(self, image_shape: tuple[int, ...], preprocessing: str) -> KerasClassifier:
        return KerasClassifier(self._tapped(image_shape), image_shape, preprocessing, None)

    def scales_itself(self, image_shape: tuple[int, ...]) -> bool:
        return hints.scales_itself(self._tapped(image_shape))

    def statistics_misfit(self, images: np.ndarray, preprocessing: str) -> float:
        return hints.statistics_misfit(*self._tapped_on(images, preprocessing))

    def gives_logits(self, images: np.ndarray, preprocessing: str) -> bool:
        return hints.gives_logits(*self._tapped_on(images, preprocessing))
