import pickle

import numpy as np
import pytest
from helpers import FASHION

import cadnn_xai as cx
from cadnn_xai.io import storage


def test_a_split_is_disjoint_and_keeps_each_share():
    data = cx.load_fashion_mnist()[1]
    rest, held = data.split(0.1, seed=3)
    assert (held.concept_labels.sum(0) == 20).all() and len(rest) == 1_800
    assert not {image.tobytes() for image in held.images} & {image.tobytes() for image in rest.images}


def test_a_label_budget_hides_concepts_only(fashion):
    few = fashion[0].with_label_budget(50)
    assert (~np.isnan(few.concept_labels)).all(axis=1).sum() == 50 and np.nansum(few.concept_labels, 0).min() >= 4
    assert not np.isnan(few.class_labels).any() and not np.isnan(fashion[0].concept_labels).any()


def test_new_concepts_get_entailed_labels(fashion):
    warm = fashion[0].select(concepts=["WarmTop"]).concept_labels[:, 0]
    assert (warm == np.isin(fashion[0].concept_labels.argmax(1), (2, 4))).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"images": np.full((2, 4, 4), -1.0)}, "0 to 255"),
        ({"images": np.zeros((2, 4))}, "shape"),
        ({"concept_labels": [[1, 0]]}, r"shape \(2, 2\)"),
        ({"concept_labels": [[1, 0], [0.5, 1]]}, "NaN for unknown"),
        ({"concept_labels": [0, 2]}, "positions"),
        ({"concepts": ["Sandal", "shoe"]}, "same class"),
        ({"concepts": ["Sandal", "Sneeker"]}, "Did you mean 'Sneaker'"),
    ],
)
def test_bad_arrays_are_refused(change, cause):
    good = {
        "images": np.zeros((2, 4, 4)),
        "classes": ["Shoe"],
        "concepts": ["Sandal", "Coat"],
        "concept_labels": ["Sandal", "Coat"],
    }
    assert cx.ConceptDataset(ontology=FASHION, **good).class_labels.tolist() == [[1], [0]]
    with pytest.raises(cx.InputError, match=cause):
        cx.ConceptDataset(ontology=FASHION, **good | change)


def test_images_on_disk_behave_as_those_in_memory(monkeypatch):
    expected = cx.make_trains(12).images
    monkeypatch.setattr(storage, "MOST_BYTES_IN_MEMORY", 0)
    data = cx.make_trains(12)
    part = data.subset([7, 2, 2, 9]).subset(slice(1, None))
    assert isinstance(part.images, storage.Rows)
    assert (part.images[[2, 0]] == expected[[9, 2]]).all() and (part.images[0, 5] == expected[2, 5]).all()
    assert (pickle.loads(pickle.dumps(part)).images == expected[[2, 2, 9]]).all()
