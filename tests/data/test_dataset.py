import pickle

import numpy as np
import pytest
from helpers import FASHION, ontology_of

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


def numbered(tmp_path, concept_labels):
    """Each image's pixel is its row number."""
    names = [f"C{number}" for number in range(concept_labels.shape[1])]
    ontology = ontology_of(tmp_path, " ".join(f"Declaration(Class(:{name}))" for name in ["K", *names]))
    images = np.arange(len(concept_labels)).reshape(-1, 1, 1)
    labels = {"concept_labels": concept_labels, "class_labels": np.ones(len(images))}
    return cx.ConceptDataset(images, ontology=ontology, classes=["K"], concepts=names, **labels)


def test_a_budget_is_drawn_from_the_labelled_images(tmp_path):
    labels = np.full((250, 1), np.nan)
    labels[::5, 0] = np.arange(50) % 2
    kept = numbered(tmp_path, labels).with_label_budget(20).concept_labels
    assert ((kept == 0).sum(), (kept == 1).sum()) == (10, 10)


@pytest.mark.parametrize("fraction", [0.2, 0.3, 0.7])
def test_the_seed_decides_a_split_of_rows_that_all_differ(tmp_path, fraction):
    data = numbered(tmp_path, (np.arange(200)[:, None] >> np.arange(8)) & 1)
    held = [frozenset(data.split(fraction, seed=seed)[1].images.ravel()) for seed in (*range(40), 0)]
    assert held[0] == held[-1] and len(set(held)) == 40
    assert {len(part) for part in held} == {round(200 * fraction)}
    assert len(frozenset().union(*held)) == 200
