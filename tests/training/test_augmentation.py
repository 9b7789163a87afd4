import numpy as np
import pytest

from cadnn_xai.training.augmentation import augmented


def outcomes(image, *names):
    copies = np.repeat(np.array(image, np.uint8)[None, ..., None], 300, axis=0)
    changed = augmented(copies, names, np.random.default_rng(0))
    assert changed.shape == copies.shape and (copies[..., 0] == image).all()
    return {tuple(one.ravel().tolist()) for one in changed}


def test_mirrors_and_turns_give_exactly_the_symmetries_of_the_frame():
    square = [[1, 2], [3, 4]]
    assert outcomes(square) == {(1, 2, 3, 4)}
    assert outcomes(square, "mirror") == {(1, 2, 3, 4), (2, 1, 4, 3)}
    assert outcomes(square, "turn") == {(1, 2, 3, 4), (2, 4, 1, 3), (4, 3, 2, 1), (3, 1, 4, 2)}
    assert len(outcomes(square, "turn", "mirror")) == 8
    assert outcomes([[1, 2, 3]], "turn") == {(1, 2, 3), (3, 2, 1)}


def test_a_shift_repeats_the_edge_and_light_keeps_pixels_in_range():
    assert outcomes([[1, 2, 3]], "shift") == {(1, 1, 2), (1, 2, 3), (2, 3, 3)}
    dark, bright = np.array(list(outcomes([[100, 250]], "light"))).T
    assert (dark.min(), dark.max(), bright.max()) == pytest.approx((90, 110, 255), abs=0.5)
