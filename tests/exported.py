"""The six leaves that tools exported, and pieces for writing more exports of them."""

from pathlib import Path

from PIL import Image

EXPORTS = Path(__file__).parent / "data/exports"
HEALTH, TREES = ["Healthy", "Diseased"], ["Oak", "Willow"]
USUAL = [[1, 0], [0, 1], [1, 1], [0, 0], [1, 0], [0, 0]]


def is_the_usual_six(data):
    assert [Path(file).stem[-1] for file in data.files] == list("123456")
    assert sorted(data.concepts) == ["Curled", "Spotted"] and data.class_labels.sum(axis=0).tolist() == [2, 4]
    return data.labels(["Spotted", "Curled"]).tolist() == USUAL


def box_counts(data):
    return [len(data.boxes(index)) for index in range(len(data))]


def extent(mask):
    return Image.fromarray(mask).getbbox(), int(mask.sum())


def region(kind, name, **value):
    return {"from_name": "marks", "original_width": 12, "original_height": 12, "value": {kind: [name], **value}}


def task(number, *annotations):
    return {"data": {"image": f"l{number}.png"}, "annotations": [{"result": results} for results in annotations]}


OUTLINE = [[1, 2], [5, 2], [5, 8], [1, 8]]


def coco(**annotation):
    return {
        "images": [{"id": 1, "file_name": "l1.png", "width": 12, "height": 12}],
        "categories": [{"id": 1, "name": "Spotted", "keypoints": ["tip", "stalk"]}],
        "annotations": [{"image_id": 1, "category_id": 1, **annotation}],
    }


def labelme(kind, points):
    return {"imagePath": "l1.png", "shapes": [{"label": "Spotted", "shape_type": kind, "points": points}]}
