"""Every file in a folder is read or named, and images of more than 8 bits keep their contrast."""

import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.readers.images import find_images, read_image
from cadnn_xai.data.readers.rereading import read_again
from cadnn_xai.data.sources import Source

EXPORTS = Path(__file__).parent / "exports"
DEEP = EXPORTS / "deep_images"
RAMP = np.linspace(0, 255, 12)


@pytest.fixture
def trees(tmp_path):
    return shutil.copytree(EXPORTS / "train_and_test/train", tmp_path / "trees")


def counts(folder, leaves):
    return cx.load_dataset(folder, ontology=leaves, classes=["Oak", "Willow"]).class_labels.sum(axis=0).tolist()


@pytest.mark.parametrize("linked", [["Willow"], ["Oak", "Willow"]])
def test_a_class_folder_may_be_a_link(leaves, trees, linked):
    for name in linked:
        (trees / name).symlink_to((trees / name).rename(trees.parent / f"real {name}"))
    assert counts(trees, leaves) == [2, 2]


def test_other_image_suffixes(leaves):
    assert counts(EXPORTS / "other_suffixes", leaves) == [3, 3]


def test_whatever_is_not_read_is_counted_and_named(leaves, trees):
    for name in ("Oak/a.heic", "Oak/notes.txt", "Oak/.DS_Store", "Oak/Thumbs.db", "README.md"):
        (trees / name).touch()
    (trees / "Oak/gone.png").symlink_to(trees / "nowhere.png")
    (trees / "Oak/up").symlink_to(trees.parent)
    with pytest.warns(cx.InputWarning, match=r"4 files .* skipped: Oak/a.heic, Oak/gone.png, Oak/notes.txt, Oak/up/\."):
        assert counts(trees, leaves) == [2, 2]
    with pytest.warns(cx.InputWarning, match=r"3 files .* skipped: Oak/a.heic"):
        assert len(find_images([trees])) == 4


def test_dicom_is_refused_with_a_way_to_convert_it(tmp_path):
    (tmp_path / "scan.dcm").write_bytes(bytes(128) + b"DICM" + bytes(40))
    for attempt in (lambda: find_images([tmp_path]), lambda: read_image(tmp_path / "scan.dcm", (4, 4, 1), "bilinear")):
        with pytest.raises(cx.InputError, match=r"DICOM.*dcm2img"):
            attempt()


@pytest.fixture
def source(leaves, tmp_path):
    def table(name, files):
        (tmp_path / name).write_text("\n".join(["image,Spotted", *(f"{file},1" for file in files)]))
        return tmp_path / name

    def call(*files, test=(), **options):
        test = table("test.csv", test) if test else None
        return Source(str(table("t.csv", files)), leaves, classes=["Diseased"], test=test, **options)

    return call


def deep_ramp(path, top):
    Image.fromarray(np.tile(np.linspace(0, top, 12).round().astype(np.uint16), (12, 1))).save(path)
    return path


@pytest.mark.parametrize(
    ("name", "white"), [("twelve_bits.png", 4095), ("ten_bits.tif", 1023), ("white_is_zero.tif", 65535)]
)
def test_a_full_ramp_of_any_depth_runs_from_black_to_white(source, name, white):
    data = source(DEEP / name).parts().train
    assert data.white_level == white and np.abs(data.images[0, :, :, 0] - RAMP).max() <= 1
    assert (read_image(DEEP / name, (12, 12, 1), "bilinear", white) == data.images[0]).all()


def test_one_scale_serves_every_image_and_every_split(source, tmp_path):
    bright, dim, dimmer = (deep_ramp(tmp_path / f"{top}.png", top) for top in (4095, 2047, 1023))
    train, _, test = source(bright, dim, test=[dimmer]).parts()
    assert [image.max() for image in (*train.images, *test.images)] == [255, 127, 64]
    assert read_again(train, (12, 12, 1), "nearest", [1]).images.max() == 127
    assert source(dimmer, white_level=4095).parts().train.images.max() == 64


def test_an_image_of_another_depth_than_the_training_images_is_refused():
    for white_level, cause in ((None, "reaches only 4,095"), (1023, "reach 4,095, but white is 1,023")):
        with pytest.raises(cx.InputError, match=cause):
            read_image(DEEP / "twelve_bits.png", (12, 12, 1), "bilinear", white_level)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["thirty_two_bits.tif"], "32 bits"),
        (["signed.tif"], "pixels are signed"),
        (["three_pages.tif"], "several pages"),
        (["twelve_bits.png", "ten_bits.tif", "white_is_zero.tif"], "mixed depths"),
    ],
)
def test_what_has_no_one_reading_is_refused(source, names, cause):
    with pytest.raises(cx.InputError, match=cause):
        source(*(DEEP / name for name in names)).parts()


def test_an_animation_is_refused_but_a_cameras_preview_is_not(tmp_path):
    first, second = Image.new("RGB", (4, 4), "white"), Image.new("RGB", (4, 4))
    first.save(tmp_path / "a.gif", save_all=True, append_images=[second])
    first.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[second])
    assert read_image(tmp_path / "a.jpg", (4, 4, 1), "bilinear").min() == 255
    with pytest.raises(cx.InputError, match="several pages or frames"):
        read_image(tmp_path / "a.gif", (4, 4, 1), "bilinear")


def deep_colour_png(pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", *pixels.shape[1::-1], 16, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def deep_colour_tiff(pixels, compressed=False):
    data = zlib.compress(pixels.astype("<u2").tobytes()) if compressed else pixels.astype("<u2").tobytes()
    height, width, _ = pixels.shape
    tags = {256: width, 257: height, 258: 16, 259: 8 if compressed else 1, 262: 2, 273: 110, 277: 3, 279: len(data)}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + data


@pytest.mark.parametrize("encode", [deep_colour_png, deep_colour_tiff, lambda pixels: deep_colour_tiff(pixels, True)])
def test_twelve_bit_colour_keeps_its_contrast_too(source, tmp_path, encode):
    pixels = np.random.default_rng(0).integers(0, 4096, (5, 7, 3))
    (tmp_path / "a.tif").write_bytes(encode(pixels))
    assert np.abs(source(tmp_path / "a.tif").parts().train.images[0] - pixels * 255 / 4095).max() <= 0.501


@pytest.mark.parametrize("mode", ["L", "RGB", "I;16"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_a_tiff_is_turned_by_its_orientation_tag(source, tmp_path, mode, orientation, turns):
    stored = np.arange(24, dtype=np.uint8).reshape(4, 6) * 11
    image = Image.fromarray(stored.astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(stored).convert(mode)
    image.save(tmp_path / "a.tif", tiffinfo={274: orientation})
    np.testing.assert_array_equal(source(tmp_path / "a.tif").parts().train.images[0, ..., 0], np.rot90(stored, turns))
