import numpy as np
import pytest

from cadnn_xai.explainer.occlusion import all_log_odds, object_maps, occlusion_map
from cadnn_xai.scores import Schema


def test_a_map_worked_out_on_paper():
    """The output is the second of four pixels. Of the patches at 0, 1 and 2, the first two lower it by 100."""
    image = np.full((1, 4, 1), 228.0)
    maps = occlusion_map(lambda sweep: np.stack([sweep[:, 0, 1, 0], -sweep[:, 0, 3, 0]], 1), image, 2, 1, fill=128)
    np.testing.assert_allclose(maps, [[[100, 100, 50, 0]], [[0, 0, -50, -100]]])


def test_the_far_edge_is_covered_when_the_stride_overshoots_it():
    maps = occlusion_map(lambda sweep: sweep[:, 4, 4], np.full((5, 5, 1), 129.0), 2, 2, fill=128)
    assert maps[0, 4, 4] == 1 and maps[0, :3].sum() == 0


def test_a_saturated_score_points_at_its_object_and_not_at_the_background_or_another_object():
    """On black, two bright squares. The score counts all light but the second's, and stays above 99.99% without it."""
    schema, image = Schema(("Lit",), ("Glows",), "sigmoid-logits"), np.zeros((16, 16, 1), np.uint8)
    image[2:5, 2:5] = image[11:14, 11:14] = 255

    def predict(images):
        logits = 10 + images[:, :9].sum(axis=(1, 2)) / 500
        return schema.scores({"classes": logits, "concepts": 1 / (1 + np.exp(-logits))})

    for heat in object_maps(predict, image):
        assert heat[2:5, 2:5].min() > 1 and np.abs(heat).sum() == pytest.approx(heat[2:5, 2:5].sum())


def test_log_odds_in_a_group_still_move_where_the_probability_has_rounded_to_one():
    scores = {"classes": np.ones((2, 1)), "concepts": np.array([[1, 1e-10], [1, 1e-20]], np.float32)}
    odds = all_log_odds(Schema(("A",), ("B", "C"), "sigmoid", groups=(("B", "C"),)).scores(scores))
    np.testing.assert_allclose(odds[:, 1], np.log([1e10, 1e20]), rtol=1e-5)
