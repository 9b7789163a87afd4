import numpy as np
import pytest
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.readers import images

RAMP = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10


def read(tmp_path, image, shape=(4, 6, 3), resize="bilinear", **options):
    image.save(tmp_path / "a.png", **options)
    return images.read_image(tmp_path / "a.png", shape, resize)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P", "I;16"])
@pytest.mark.parametrize("channels", [1, 3])
def test_every_mode_gives_the_same_pixels(tmp_path, mode, channels):
    image = Image.fromarray(RAMP.astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(RAMP).convert(mode)
    assert (read(tmp_path, image, (4, 6, channels)) == RAMP[..., None]).all()


def test_transparent_pixels_are_white(tmp_path):
    assert (read(tmp_path, Image.new("RGBA", (6, 4), (9, 9, 9, 0))) == 255).all()


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert (read(tmp_path, Image.fromarray(np.rot90(RAMP)), exif=exif)[..., 0] == RAMP).all()


@pytest.mark.parametrize("size", [(10, 13), (70, 90)])
def test_bilinear_resizing_is_tensorflows(tmp_path, size):
    import tensorflow as tf

    pixels = np.random.default_rng(0).integers(0, 256, (45, 60, 3), dtype=np.uint8)
    assert (
        np.abs(read(tmp_path, Image.fromarray(pixels), (*size, 3)) - tf.image.resize(pixels, size).numpy()).max()
        <= 1.01
    )


def test_folders_list_in_natural_order_without_hidden_files(tmp_path):
    for name in ("10.png", "2.PNG", "._2.png", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in images.find_images([tmp_path])] == ["2.PNG", "10.png"]


def test_too_many_pixels_are_refused_before_decoding(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MOST_PIXELS", 20)
    with pytest.raises(cx.InputError, match="more pixels than the limit"):
        read(tmp_path, Image.fromarray(RAMP))
