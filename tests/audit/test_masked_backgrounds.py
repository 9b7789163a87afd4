"""With masks, backgrounds are swapped right up to the object."""

import numpy as np
import pytest
from creatures import write_table
from PIL import Image

import cadnn_xai as cx


class Brightness(cx.Classifier):
    """It goes by the grey of one square of the picture."""

    image_shape, layers = (48, 48, 3), {"grey": (1,)}

    def __init__(self, square):
        self.square = square

    def run(self, images, layers=()):
        grey = images[:, self.square, self.square].mean(axis=(1, 2, 3))[:, None]
        return self.finish("grey", grey), {"grey": grey}

    def finish(self, layer, activations):
        return np.hstack([120 - activations, activations - 120]) / 4


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """The class shows in the object at the centre, and in the ground around it. The rim of the picture is plain."""
    folder, rng, rows = tmp_path_factory.mktemp("grounds"), np.random.default_rng(0), []
    mask = np.pad(np.full((8, 8), 255, np.uint8), 20)
    Image.fromarray(mask).save(folder / "outline.png")
    for row in range(100):
        image = rng.normal(120, 8, (48, 48, 3))
        image[8:40, 8:40] += 40 if row % 2 else -40
        Image.fromarray(image.astype(np.uint8)).save(folder / f"{row}.png")
        rows.append([f"{row}.png", "light" if row % 2 else "dark", "outline.png"])
    return write_table(folder / "labels.csv", [["image", "class", "mask"], *rows])


@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
@pytest.mark.slow
@pytest.mark.parametrize(
    ("square", "masks", "is_accused"),
    [(slice(9, 15), "mask", True), (slice(9, 15), None, False), (slice(21, 27), "mask", False)],
)
def test_masks_show_a_shortcut_that_the_rim_lacks(table, square, masks, is_accused):
    options = {"class_column": "class", "classes": ["dark", "light"], "preprocessing": "none", "masks": masks}
    result = cx.check(Brightness(square), table, **options)
    assert any(suspect["kind"] == "spread" for suspect in result["spread"]) == is_accused
