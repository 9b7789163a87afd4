import numpy as np
import pytest

from cadnn_xai.backends.keras import arrays
from cadnn_xai.backends.keras.graphs import on_images
from cadnn_xai.explainer.familiarity import looks


@pytest.mark.parametrize("shape", [(48, 192, 3), (7, 5, 1), (1, 6, 3), (6, 1, 4)])
def test_looks_are_each_channels_mean_deviation_and_roughness(shape):
    images = np.random.default_rng(0).integers(256, size=(3, *shape)).astype(np.float64)
    roughness = np.abs(np.diff(np.diff(images, axis=1), axis=2)).sum((1, 2)) / (shape[0] * shape[1])
    expected = np.hstack([images.mean((1, 2)), images.std((1, 2)), roughness])
    np.testing.assert_allclose(looks(images.astype(np.uint8)), expected, rtol=1e-5)
    exported = on_images(lambda batch: looks(batch, arrays), shape)
    np.testing.assert_allclose(exported(images.astype(np.float32)), expected, rtol=1e-5)
