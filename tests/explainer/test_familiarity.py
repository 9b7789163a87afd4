import numpy as np
import pytest

from cadnn_xai.backends.keras import arrays
from cadnn_xai.backends.keras.graphs import on_images
from cadnn_xai.explainer.familiarity import Familiarity, _blend_of, looks


@pytest.mark.parametrize("shape", [(48, 192, 3), (7, 5, 1), (1, 6, 3), (6, 1, 4)])
def test_looks_are_each_channels_mean_deviation_and_roughness(shape):
    images = np.random.default_rng(0).integers(256, size=(3, *shape)).astype(np.float64)
    roughness = np.abs(np.diff(np.diff(images, axis=1), axis=2)).sum((1, 2)) / (shape[0] * shape[1])
    expected = np.hstack([images.mean((1, 2)), images.std((1, 2)), roughness])
    np.testing.assert_allclose(looks(images.astype(np.uint8)), expected, rtol=1e-5)
    exported = on_images(lambda batch: looks(batch, arrays), shape)
    np.testing.assert_allclose(exported(images.astype(np.float32)), expected, rtol=1e-5)


def test_looks_that_are_each_usual_can_be_strange_together():
    rng = np.random.default_rng(0)
    grey = rng.integers(20, 200, (300, 1, 1, 1)) + rng.integers(30, size=(300, 8, 8, 3))
    tinted = np.concatenate([grey[..., :1], 250 - grey[..., 1:]], axis=3)[grey.mean(axis=(1, 2, 3)) < 80]
    seen, features = looks(grey[:200]), np.ones((1, 1), np.float32)
    known = (0 * features[0], features, np.float32(1), np.quantile(seen, (0, 1), axis=0))
    assert (Familiarity(*known).distances(tinted, features) < 1).all()
    familiarity = Familiarity(*known, _blend_of(seen))
    assert (familiarity.distances(tinted, features) > 1).all() and (familiarity.distances(grey, features) < 1).all()
