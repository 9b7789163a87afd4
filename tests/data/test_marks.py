"""Boxes, masks and points, as labelling tools export them."""

import numpy as np
import pytest
from exported import OUTLINE, box_counts, coco, extent, labelme, region, task
from PIL import Image

import cadnn_xai as cx

pytestmark = pytest.mark.filterwarnings("error::cadnn_xai.errors.InputWarning")


def test_a_row_for_each_box(load):
    data = load("row_per_box/boxes.csv")
    assert data.labels(["Diseased", "Spotted", "Curled"]).T.tolist() == [
        [1] * 6,
        [1, 0, 1, 0, 1, 1],
        [0, 1, 1, 1, 0, 0],
    ]
    assert box_counts(data) == [2, 1, 2, 1, 1, 1] and data.boxes(2, "Curled") == [(6, 2, 10, 8)]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("x,y,w,h", "3,6,3,3"),
        ("xmin,ymin,xmax,ymax", "0.25,0.5,0.5,0.75"),
        ("x1,y1,x2,y2,width,height", "6,6,12,9,24,12"),
    ],
)
def test_boxes_in_other_columns_and_units(load, write, header, cells):
    assert load(write("t.csv", f"image,label,{header}\nl1.png,Spotted,{cells}")).boxes(0, "Spotted") == [(3, 6, 6, 9)]


def test_a_box_with_thousands_separators_is_not_read_as_a_tiny_one(load, write):
    with pytest.raises(cx.InputError, match="line 2, column 'xmax': '1,200' could be 1200"):
        load(write("t.csv", 'image,label,xmin,ymin,xmax,ymax\nl1.png,Spotted,1,2,"1,200",9'))


# Each marks columns 1 to 4 of rows 2 to 7. The packed ones were made by pycocotools and label-studio-converter.
BRUSH = [0, 0, 2, 64, 57, 27, 254, 99, 0, 191, 255, 135, 192, 47, 255, 225, 240, 11, 255, 248, 124, 2, 255, 254]
BRUSH += [31, 0, 191, 255, 135, 192, 47, 255, 237, 176, 0]


def cvat(kind, attributes):
    shape = f'<{kind} label="Spotted" {attributes}/>'
    return f'<annotations><image name="l1.png" width="12" height="12">{shape}</image></annotations>'


MASKS = {
    "coco outline.json": coco(segmentation=[np.ravel(OUTLINE).tolist()]),
    "coco runs.json": coco(segmentation={"size": [12, 12], "counts": [14, *[6] * 7, 88]}),
    "coco packed.json": coco(segmentation={"size": [12, 12], "counts": ">6600000b2"}),
    "cvat outline.xml": cvat("polygon", 'points="1,2;5,2;5,8;1,8"'),
    "cvat mask.xml": cvat("mask", 'rle="1, 4, 1, 4, 1, 4, 1, 4, 1, 4, 1, 4" left="0" top="2" width="5" height="6"'),
    "brush.json": [task(1, [region("brushlabels", "Spotted", rle=BRUSH)])],
    "studio outline.json": [task(1, [region("polygonlabels", "Spotted", points=(np.array(OUTLINE) / 0.12).tolist())])],
    "labelme.json": labelme("polygon", OUTLINE),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_are_kept_and_follow_resizing(load, write, name):
    path = write(name, MASKS[name])
    assert extent(load(path).mask(0, "Spotted")) == ((1, 2, 5, 8), 24)
    assert extent(load(path, image_shape=(24, 36)).mask(0)) == ((3, 4, 15, 16), 144)
    assert extent(load(path, image_shape=(12, 8), resize="crop").mask(0)) == ((0, 2, 3, 8), 18)


POINTS = {
    "coco.json": coco(keypoints=[0, 0, 0, 3, 6, 2]),
    "cvat.xml": cvat("points", 'points="3,6"'),
    "studio.json": [task(1, [region("keypointlabels", "Spotted", x=25, y=50, width=0.3)])],
    "labelme.json": labelme("point", [[3, 6]]),
}


@pytest.mark.parametrize("name", POINTS)
def test_points_are_kept_and_follow_resizing(load, write, name):
    data = load(write(name, POINTS[name]), image_shape=(6, 24))
    assert data.points(0, "Spotted") == data.points(0, "stalk" if "coco" in name else None) == [(6, 3)]
    with pytest.raises(cx.InputError, match="Did you mean 'Spotted'"):
        data.points(0, "Spoted")


TURNED = {
    "coco.json": coco(bbox=[3, 5, 6, 2], attributes={"rotation": 90}),
    "cvat.xml": cvat("box", 'xtl="3" ytl="5" xbr="9" ybr="7" rotation="90"'),
    "studio.json": [
        task(1, [region("rectanglelabels", "Spotted", x=700 / 12, y=25, width=50, height=100 / 6, rotation=90)])
    ],
}


@pytest.mark.parametrize("name", TURNED)
def test_a_turned_box_gives_the_box_around_it(load, write, name):
    assert load(write(name, TURNED[name])).boxes(0) == [(5, 3, 7, 9)]


@pytest.mark.parametrize("resize", ["bilinear", "keras"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_column_of_mask_files_turns_with_its_image(load, write, orientation, resize):
    from PIL import ImageOps

    folder, exif = write("t.csv", "image,Spotted,Mask_file\na.png,1,m.png&l1.png\nl2.png,0,").parent, Image.Exif()
    stored, exif[0x0112] = np.zeros((40, 80), np.uint8), orientation
    stored[8:16, 24:36] = 255
    Image.fromarray(stored).save(folder / "a.png", exif=exif)
    ImageOps.exif_transpose(Image.open(folder / "a.png")).point(lambda value: value // 255).save(folder / "m.png")
    Image.new("L", (4, 8) if orientation > 4 else (8, 4)).save(folder / "l1.png")
    data = load(folder / "t.csv", image_shape=(20, 20), resize=resize)
    assert (data.mask(0, "mask file") == (data.images[0, ..., 0] > 127)).all() and data.mask(1) is None
    Image.new("L", (9, 9)).save(folder / "m.png")
    with pytest.raises(cx.InputError, match=r"proportions, but 'm.png' \(line 2\) is 9x9"):
        load(folder / "t.csv")
    (folder / "m.png").unlink()
    with pytest.raises(cx.InputError, match=r"1 masks are not in .*'m.png' \(line 2"):
        load(folder / "t.csv")
