"""What is chosen for the page, on networks and labels whose truth is knsuspect."""

import copy

import numpy as np
import pytest

import cadnn_xai as cx
from cadnn_xai.audit.evaluate import audit_of, subject_of
from cadnn_xai.audit.exhibits import content as page_content
from cadnn_xai.audit.exhibits.views import ScoredColumns, class_views
from cadnn_xai.audit.suspect_labels import suspect_labels
from cadnn_xai.explainer.occlusion import all_log_odds

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")


def test_the_first_suspect_labels_are_the_flipped_ones(cadnn, fashion):
    layout, data = page_content.frame([cadnn]), fashion[1]
    labels, flips = data.labels(layout["names"]), np.random.default_rng(0).random(data.concept_labels.shape) < 0.05
    flips = np.pad(flips, ((0, 0), (len(cadnn.classes), 0)))
    odds = all_log_odds(cadnn.predict(data.images))
    suspects = suspect_labels(odds, np.abs(labels - flips), layout["groups"], 100)
    assert sum(flips[suspect.row, list(suspect.suggested)].any() for suspect in suspects) >= 80


def test_a_network_that_guesses_confidently_accuses_fewer_labels_than_one_that_reads():
    rng = np.random.default_rng(0)
    labels = (rng.random((400, 2)) < 0.5).astype(float)
    odds = np.column_stack([rng.normal(0, 25, 400), (2 * labels[:, 1] - 1) * rng.uniform(2, 6, 400)])
    labels[:5, 1], labels[5, 1] = 1 - labels[:5, 1], np.nan
    first = suspect_labels(odds, labels, [], 5)
    assert {(suspect.row, *suspect.suggested) for suspect in first} == {(row, 1) for row in range(5)}


def test_flipped_labels_come_before_a_networks_own_mistakes_on_labels_that_are_clean():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 8, (3_000, 2))
    truth = (odds + rng.logistic(0, 1.5, odds.shape) > 0).astype(float)
    flips = rng.random(odds.shape) < (0, 0.05)
    first = suspect_labels(odds, np.abs(truth - flips), [], 50)
    assert sum(flips[suspect.row, list(suspect.suggested)].all() for suspect in first) >= 45
    assert first[0].chance > 0.9 > 0.5 > suspect_labels(odds[:, :1], truth[:, :1], [], 10)[-1].chance


def test_a_swapped_value_is_one_suspect_that_names_the_right_value():
    labels = np.eye(3)[np.arange(60) % 3]
    odds, labels[0] = 10 * labels - 5, (0, 0, 1)
    (suspect,) = suspect_labels(odds, labels, [(0, 1, 2)], 10)
    assert (suspect.row, suspect.suggested) == (0, {0: True, 2: False})


def test_a_confusion_names_the_concept_that_separates_the_classes():
    """Cats and dogs both have fur, and only dogs bark. The first cat is heard to bark, and is taken for a dog."""
    labels = np.array([[1, 0, 1, 0]] * 3 + [[0, 1, 1, 1]] * 3, float)
    holds = labels == 1
    holds[0] = holds[-1]
    reading = ScoredColumns(["cat", "dog", "fur", "barks"], range(4), 2, True, holds * 2.0 - 1, holds, labels)
    cat, dog = class_views(reading, {"rules": {}})
    (confusion,) = cat["confusions"]
    assert (cat["found"], dog["falseAlarms"], confusion["other"], confusion["strips"][0]["rows"]) == (2, 1, "dog", [0])
    assert confusion["separators"] == [{"name": 3, "shares": [0, 100], "misread": 1}]


def audited(explainer, data):
    audit = audit_of(subject := subject_of(explainer, data, None))
    results, scored = {"seeds": [0], "methods": {"only": [audit]}}, subject.scored.data
    return audit, page_content.choose_exhibits(results, {"only": explainer}, scored, browsed=data).content


@pytest.mark.slow
def test_a_planted_mark_comes_first_and_is_pictured(fashion):
    train, test = map(copy.copy, fashion)
    for part in (train, test):
        part.images = part.images.copy()
        part.images[part.labels(["Bag"])[:, 0] == 1, :4, :4] = 255
    explainer = cx.fit_mappings(cx.fit_classifier(train, backbone="mlp", epochs=3), train, shapes=[()])
    audit, content = audited(explainer, test)
    first = audit["findings"][0]
    assert (audit["trust"], first["kind"], first["class"]) == ("look first", "patch", "Bag")
    assert content["methods"][0]["patches"][0]["patches"][0]["box"][:2] == [0, 0]


@pytest.mark.slow
def test_an_honest_network_is_not_accused_and_a_full_page_says_what_it_leaves_out(faithful, fashion, monkeypatch):
    monkeypatch.setattr(page_content, "_PICTURE_CHARACTERS", 200_000)
    audit, content = audited(faithful, fashion[1])
    assert audit["trust"] in ("yes", "in part")
    assert 0 < (shown := len(content["images"])) < 400 and f"holds {shown} of 400 images" in content["leftOut"][0]
    assert set(content["methods"][0]["cards"]) == set(content["images"])


@pytest.mark.parametrize(("last", "suggested"), [((0, 0, 1), {0: False, 1: True}), ((0, 0, 0), {0: False})])
def test_none_of_a_group_is_suggested_only_where_some_image_is_labelled_so(last, suggested):
    labels = np.eye(3)[np.arange(60) % 3]
    labels[-1] = last
    odds = 10 * labels - 5
    odds[0] = -5, -0.1, -0.2
    (suspect,) = suspect_labels(odds, labels, [(0, 1, 2)], 10)
    assert (suspect.row, suspect.suggested) == (0, suggested)
