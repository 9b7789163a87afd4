from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.readers import decoding, images
from cadnn_xai.data.readers.rereading import read_again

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
    monkeypatch.setattr(decoding, "MOST_PIXELS", 20)
    with pytest.raises(cx.InputError, match="more pixels than the limit"):
        read(tmp_path, Image.fromarray(RAMP))


@pytest.fixture
def awkward(tmp_path):
    """Files that Keras reads otherwise than a picture viewer does."""
    rng, exif = np.random.default_rng(0), Image.Exif()
    exif[0x0112] = 6
    pixels = rng.integers(0, 256, (45, 60, 4), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    Image.fromarray(pixels[..., :3]).save(tmp_path / "b.png", exif=exif)
    Image.fromarray(pixels[..., 0]).convert("P").save(tmp_path / "c.png", transparency=3)
    Image.fromarray(rng.integers(0, 2**16, (45, 60), dtype=np.uint16)).save(tmp_path / "d.png")
    return sorted(tmp_path.glob("*.png"))


@pytest.mark.parametrize("size", [(10, 13), (45, 60), (70, 90)])
@pytest.mark.parametrize(("mode", "channels", "tolerance"), [("rgb", 3, 0.51), ("grayscale", 1, 1.6)])
def test_files_can_be_read_as_keras_reads_them(awkward, size, mode, channels, tolerance):
    import keras

    options = {"labels": None, "image_size": size, "color_mode": mode, "shuffle": False, "verbose": False}
    (batch,) = keras.utils.image_dataset_from_directory(awkward[0].parent, **options)
    assert np.abs(images.read_images(awkward, (*size, channels), "keras")[0] - batch.numpy()).max() <= tolerance
    for path in awkward[:3]:
        expected = keras.utils.img_to_array(keras.utils.load_img(path, mode, size))
        assert (images.read_image(path, (*size, channels), "load_img") == expected).all()


def test_the_header_alone_shows_too_many_pixels(tmp_path, monkeypatch):
    Image.effect_noise((50, 50), 9).save(tmp_path / "a.png")
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:60])
    images.require_readable(tmp_path / "a.png")  # its pixels are cut off, and not looked at
    monkeypatch.setattr(decoding, "MOST_PIXELS", 20)
    with pytest.raises(cx.InputError, match=r"a\.png: has more pixels than the limit"):
        images.require_readable(tmp_path / "a.png")


@pytest.mark.parametrize("rows", [None, [3, 0]])
def test_files_are_read_again_as_they_would_be_at_first(rows):
    apples = Path(__file__).parent / "apples"
    load = partial(cx.load_dataset, apples / "coco.json", ontology=apples / "ontology.ttl", images=apples / "images")
    first, expected = load(), load(image_shape=(8, 4, 1), resize="crop").subset(rows or slice(None))
    again = read_again(first, (8, 4, 1), "crop", rows)
    assert (again.images == expected.images).all() and (again.resize, first.resize) == ("crop", "bilinear")
    assert again.boxes(0) == expected.boxes(0) != first.boxes(rows[0] if rows else 0)
