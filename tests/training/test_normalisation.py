import keras
import numpy as np

from cadnn_xai.training.normalisation import settle_normalisation


def test_trained_layers_get_the_statistics_of_all_the_batches_and_frozen_ones_keep_theirs():
    frozen, trained = keras.layers.BatchNormalization(trainable=False), keras.layers.BatchNormalization(momentum=0.9)
    model = keras.Sequential([keras.Input((2,)), frozen, trained])
    rows = np.random.default_rng(0).normal((5, -3), (1, 4), (640, 2))
    settle_normalisation(model, rows, seed=0)
    np.testing.assert_allclose(trained.moving_mean, rows.mean(axis=0), rtol=1e-3)
    np.testing.assert_allclose(trained.moving_variance, rows.var(axis=0), rtol=0.05)
    assert trained.momentum == 0.9 and not frozen.moving_mean.numpy().any()
