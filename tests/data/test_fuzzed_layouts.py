"""Each reader of labels, on damaged copies of good files: it gives labels or an InputError, and nothing else."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from fuzzing import capped, fuzz, fuzz_bytes

import cadnn_xai as cx
from cadnn_xai.data.readers.images import read_images

EXPORTS = Path(__file__).parent / "exports"
BRUSH = [0, 0, 0, 16, 57, 27, 252, 224, 19, 255, 128]


def sample(name):
    return (EXPORTS / name).read_bytes()


def as_json(content):
    return json.dumps(content, indent=0).encode()


COCO = {
    "images": [{"id": 1, "file_name": "l1.png", "width": 12, "height": 12}],
    "categories": [{"id": 1, "name": "Spotted", "supercategory": "mark", "keypoints": ["tip"]}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "segmentation": [[1, 2, 5, 2, 5, 8]], "keypoints": [3, 6, 2]},
        {"image_id": 1, "category_id": 1, "segmentation": {"size": [12, 12], "counts": ">6600000b2"}},
        {"image_id": 1, "category_id": 1, "segmentation": {"size": [2, 2], "counts": [1, 3]}},
    ],
}
REGIONS = [
    {"rectanglelabels": ["Spotted"], "x": 1, "y": 2, "width": 30, "height": 40, "rotation": 5},
    {"ellipselabels": ["Curled"], "x": 1, "y": 2, "radiusX": 3, "radiusY": 4},
    {"polygonlabels": ["Spotted"], "points": [[1, 2], [50, 2], [50, 80]]},
    {"brushlabels": ["Curled"], "rle": BRUSH},
    {"taxonomy": [["Diseased", "Spotted"]]},
]
RESULTS = [{"from_name": "marks", "original_width": 2, "original_height": 2, "value": value} for value in REGIONS]
CVAT = b"""<annotations><image name="l1.png" subset="train" width="12" height="12">
<box label="Spotted" xtl="1" ytl="2" xbr="5" ybr="8" rotation="9"/>
<polygon label="Curled" points="1,2;5,2;5,8"/>
<ellipse label="Curled" cx="4" cy="4" rx="2" ry="1"/>
<skeleton label="Curled"><points label="tip" points="1,2" outside="0"/></skeleton>
<mask label="Spotted" rle="1, 3" left="0" top="2" width="2" height="2"/>
</image></annotations>"""
LABELME = {
    "imagePath": "l1.png",
    "imageWidth": 12,
    "imageHeight": 12,
    "flags": {"Curled": True},
    "shapes": [
        {"label": "Spotted", "shape_type": k, "points": [[1, 2], [5, 8]]} for k in ("rectangle", "circle", "line")
    ],
}
OBJECTS = b'{"file_name": "l1.png", "objects": {"bbox": [[1, 2, 4, 6]], "category": ["Spotted"]}}\n'
CUB = {
    "images.txt": b"1 l1.png\n2 l2.png\n",
    "classes.txt": b"1 001.Oak\n2 002.Willow\n",
    "image_class_labels.txt": b"1 1\n2 2\n",
    "train_test_split.txt": b"1 1\n2 0\n",
    "bounding_boxes.txt": b"1 1.0 2.0 4.0 6.0\n",
    "attributes/attributes.txt": b"1 Spotted\n",
    "attributes/image_attribute_labels.txt": b"1 1 1 3 2.1\n2 1 0 1 3.0\n",
    "parts/parts.txt": b"1 tip\n",
    "parts/part_locs.txt": b"1 1 3.0 6.0 1\n",
}
# The sample to start from, the file to damage, what is loaded if that is not the file, and the good contents.
READERS = {
    "coco": ("hf_csv", "t.json", None, sample("coco_attributes/instances_default.json"), as_json(COCO)),
    "label studio": (
        *("hf_csv", "t.json", None, sample("label_studio/export.json")),
        as_json([{"data": {"image": "l1.png"}, "annotations": [{"result": RESULTS}]}]),
    ),
    "label studio's csv": ("hf_csv", "t.csv", None, sample("label_studio/export.csv")),
    "cvat": ("cvat_xml", "annotations.xml", None, sample("cvat_xml/annotations.xml"), CVAT),
    "voc": ("pascal_voc", "Annotations/l1.xml", ".", sample("pascal_voc/Annotations/l1.xml")),
    "labelme": ("hf_csv", "l1.json", None, as_json(LABELME)),
    "yolo's yaml": (
        *("yolo", "data.yaml", None, sample("yolo/data.yaml")),
        b"path: .\ntrain: [images/train]\nval: images/train\nkpt_shape: [1, 3]\nnames: ['Spotted', Curled]\n",
    ),
    "yolo's labels": ("yolo", "labels/train/l1.txt", ".", sample("yolo/labels/train/l1.txt"), b"1 0 0 0.5 0 0.5 1\n"),
    "json lines": ("hf_csv", "t.jsonl", None, sample("hf_jsonl/metadata.jsonl"), OBJECTS),
    "parquet": ("hf_csv", "t.parquet", None, sample("parquet/labels.parquet")),
    "boxes": ("hf_csv", "t.csv", None, sample("row_per_box/boxes.csv")),
    "tables": (
        *("hf_csv", "t.csv", None),
        b'image,split,marks,colour,mask,note\nl1.png,train,Spotted&Curled,green,l3.png,"a\nb"\nl2.png,test,[],brown,,\n',
        b"image,attribute,value\nl1.png,Spotted,1\nl1.png,Curled,0\nl2.png,Spotted,1\n",
    ),
    "class list": ("integer_classes", "classes.txt", "labels.csv", b"Oak\nWillow\n", b"0 Oak\n1 Willow\n"),
}


@pytest.fixture(scope="module")
def load(leaves):
    def call(path):
        data = cx.load_dataset(path, ontology=leaves, classes=["Diseased"], image_shape=(4, 4, 1))
        for index in range(len(data)):
            places = np.array([*np.ravel(data.boxes(index)), *np.ravel(data.points(index))])
            assert ((places >= 0) & (places <= 4)).all()
            assert (mask := data.mask(index)) is None or mask.shape == (4, 4)

    return call


@pytest.mark.parametrize("reader", READERS)
def test_labels(load, tmp_path, reader):
    if reader == "parquet":
        pytest.importorskip("pyarrow")
    name, file, loaded, *good = READERS[reader]
    folder = shutil.copytree(EXPORTS / name, tmp_path / name)
    fuzz(lambda _: load(folder / (loaded or file)), folder / file, *good, naming=folder)


def with_each_value_replaced(content):
    """Damage to the text seldom leaves JSON whole, so this changes the type of one value at a time."""
    yield from (None, True, -1, 1e300, float("nan"), "", "x", [], [[]], [None], {}, {"a": 1})
    if isinstance(content, dict):
        for key, value in content.items():
            yield {other: kept for other, kept in content.items() if other != key}
            yield from (content | {key: changed} for changed in with_each_value_replaced(value))
    elif isinstance(content, list):
        for index, item in enumerate(content[:5]):
            yield from ([*content[:index], new, *content[index + 1 :]] for new in with_each_value_replaced(item))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
@pytest.mark.parametrize("reader", ["coco", "label studio", "labelme", "json lines"])
def test_json_with_values_of_the_wrong_type(load, tmp_path, reader):
    name, file, *_, good = READERS[reader]
    path = shutil.copytree(EXPORTS / name, tmp_path / name) / file
    for content in with_each_value_replaced(json.loads(good)):
        path.write_text(json.dumps(content))
        try:
            with capped():
                load(path)
        except cx.InputError as error:
            assert str(path) in str(error)


def test_cub(load, tmp_path):
    shutil.copytree(EXPORTS / "hf_csv", tmp_path / "images")
    for name in ("attributes", "parts"):
        (tmp_path / name).mkdir()

    def read(data):
        for name, content in zip(CUB, data.split(b"\f"), strict=False):
            (tmp_path / name).write_bytes(content)
        load(tmp_path)

    fuzz_bytes(read, b"\f".join(CUB.values()), naming=str(tmp_path))


def test_a_workbooks_merged_cells(load, tmp_path):
    folder, sheet = shutil.copytree(EXPORTS / "workbooks", tmp_path / "d"), "xl/worksheets/sheet1.xml"
    good = zipfile.ZipFile(io.BytesIO(sample("workbooks/merged_cells.xlsx")))

    def read(data):
        with zipfile.ZipFile(folder / "t.xlsx", "w") as book:
            for name in good.namelist():
                book.writestr(name, data if name == sheet else good.read(name))
        load(folder / "t.xlsx")

    fuzz_bytes(read, good.read(sheet), naming=str(folder))


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")
def test_deep_images(tmp_path):
    def read(path):
        if problems := read_images([path], (4, 4, 1), "bilinear", 65_535)[1]:
            raise cx.InputError(problems[0])

    names = ("twelve_bits.png", "ten_bits.tif", "white_is_zero.tif")
    fuzz(read, tmp_path / "a.tif", *(sample(f"deep_images/{name}") for name in names))
