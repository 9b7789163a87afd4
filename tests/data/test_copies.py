"""Near copies are found, look-alikes are not, and what is found stays together."""

import numpy as np
import pytest
from copying import COPYING, copied, dataset, frames, scenes

from cadnn_xai.data.copies.neighbours import Neighbours
from cadnn_xai.data.copies.search import find_copies


def subjects(images, labels=None):
    return find_copies([images], np.ones((len(images), 1)) if labels is None else labels).subject


@pytest.mark.parametrize("how", COPYING)
@pytest.mark.parametrize("count", [8, 120])
def test_a_copy_is_traced_to_its_original_and_nothing_else_is(how, count):
    images = scenes(count)
    assert subjects(np.concatenate([images, copied(images[:4], how)])).tolist() == [*range(count), 0, 1, 2, 3]


def test_garments_that_look_alike_are_no_copies_even_in_changing_light(fashion):
    data, rng = fashion[0].subset(slice(800)), np.random.default_rng(0)
    lit = data.images * rng.uniform(0.5, 0.8, (800, 1, 1, 1)) + rng.uniform(0, 50, (800, 1, 1, 3))
    for images in (data.images, lit):
        assert len(np.unique(subjects(images, data.class_labels))) == 800


def test_a_fixed_camera_is_no_copy():
    images, rng = np.repeat(scenes(1), 100, axis=0), np.random.default_rng(0)
    for image, (top, left) in zip(images, rng.permutation(100)[:, None] // [10, 1] % 10 * 4 + 4, strict=True):
        image[top : top + 3, left : left + 3] = 0
    assert len(np.unique(subjects(images))) == 100


def test_frames_of_one_object_are_joined():
    images, objects = frames(40, 5)
    copies = find_copies([images], np.ones((200, 1)))
    assert len(np.unique(copies.picture)) == 200
    assert np.mean(copies.subject == 5 * objects) > 0.9


def test_cells_find_the_neighbours_that_a_full_search_does():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(6_000, 32)).astype(np.float32)
    positions, distances = Neighbours(points).of(points[:500] + np.float32(0.1), 1)
    assert np.mean(positions[:, 0] == np.arange(500)) > 0.99 and np.median(distances) == pytest.approx(0.32, abs=1e-3)


@pytest.mark.parametrize("count", [3, 60])
def test_copies_stay_on_one_side_of_a_split(count):
    images, originals = scenes(100), np.array([*range(100), *range(count)])
    data = dataset(np.concatenate([images, copied(images[:count], "flipped")]), originals % 2)
    data.lines = originals
    for seed in range(5):
        rest, held = data.split(0.5, seed=seed)
        assert not set(rest.lines) & set(held.lines) and abs(len(rest) - len(held)) < 10
        assert len(np.unique(held.clusters)) == len(set(held.lines))


def test_given_groups_come_first():
    images = np.repeat(scenes(10), 2, axis=0)
    assert len(np.unique(dataset(images, np.arange(20) % 2, group=np.arange(20)).clusters)) == 20


def test_a_class_that_is_one_picture_can_still_be_split():
    data = dataset(np.concatenate([scenes(20), np.zeros((20, 48, 48, 3), np.uint8)]), np.arange(40) // 20)
    assert [part.class_labels.sum(axis=0).tolist() for part in data.split(0.5)] == [[10, 10]] * 2
    assert len(np.unique(data.clusters)) == 21  # for an interval, it is still one image
