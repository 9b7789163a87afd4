import numpy as np

from cadnn_xai.explainer.occlusion import occlusion_map


def test_a_map_worked_out_on_paper():
    """The output is the second of four pixels. Of the patches at 0, 1 and 2, the first two lower it by 100."""
    image = np.full((1, 4, 1), 228.0)
    found = occlusion_map(lambda sweep: np.stack([sweep[:, 0, 1, 0], -sweep[:, 0, 3, 0]], 1), image, patch=2, stride=1)
    np.testing.assert_allclose(found, [[[100, 100, 50, 0]], [[0, 0, -50, -100]]])


def test_the_far_edge_is_covered_when_the_stride_overshoots_it():
    found = occlusion_map(lambda sweep: sweep[:, 4, 4], np.full((5, 5, 1), 129.0), patch=2, stride=2)
    assert found[0, 4, 4] == 1 and found[0, :3].sum() == 0
