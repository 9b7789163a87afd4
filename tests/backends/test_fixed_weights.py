import keras
import numpy as np
import pytest

from cadnn_xai.backends.keras.graphs import on_images, with_fixed_weights


@pytest.mark.parametrize(("units", "is_fixed"), [(8, True), (30_000, False)])
def test_a_small_model_is_folded_and_a_large_one_left_alone_and_both_answer_as_keras_does(units, is_fixed):
    keras.utils.set_random_seed(0)
    rng, norm, layers = np.random.default_rng(0), keras.layers.BatchNormalization(), keras.layers
    model = keras.Sequential(
        [
            keras.Input((8, 8, 3)),
            layers.Conv2D(4, 3),
            norm,
            layers.ReLU(),
            layers.Dropout(0.5),
            layers.Flatten(),
            layers.Dense(units),
        ]
    )
    norm.set_weights(list(rng.uniform(0.5, 2, (4, 4))))
    images = rng.random((5, 8, 8, 3), np.float32)
    graph = on_images(with_fixed_weights(lambda batch: model(batch, training=False), [model]), (8, 8, 3))
    np.testing.assert_allclose(graph(images), model.predict(images, verbose=0), atol=1e-5)
    operations = {step.type for step in graph.get_concrete_function().graph.get_operations()}
    assert ("ReadVariableOp" not in operations) == is_fixed
