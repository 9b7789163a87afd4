"""`located`, on networks whose habits are known."""

import numpy as np
import pytest
from creatures import Eyes, load, write_creatures

import cadnn_xai as cx
from cadnn_xai.audit.checks.located import check_located
from cadnn_xai.audit.evaluate import subject_of
from cadnn_xai.audit.hiding import another_place
from cadnn_xai.audit.located import verdict_of
from cadnn_xai.estimates import share, unbounded_mean

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """To train honestly on, to train on where the tail gives the head away, and to test on."""
    folder = tmp_path_factory.mktemp("creatures")
    for seed, (name, alike) in enumerate({"varied": False, "alike": True, "test": True}.items()):
        write_creatures(folder / name, 120 if seed < 2 else 60, seed, alike)
    return [load(folder / name) for name in ("varied", "alike", "test")]


def checked(explainer, test):
    measures, findings = check_located(subject_of(explainer, test, None))
    return {name: tests["located"] for name, tests in measures["concepts"].items()}, measures, list(findings)


def verdicts(tests):
    return [test["verdict"] for test in tests.values()]


@pytest.mark.parametrize("options", [{"layers": ["cells"]}, {"layers": ["parts"], "located": False}])
def test_an_honest_network_passes_with_or_without_maps_of_its_own(data, options):
    tests, measures, findings = checked(cx.fit_mappings(Eyes(), data[0], **options), data[2])
    assert verdicts(tests) == ["yes", "yes"] and [finding["kind"] for finding in findings] == ["in place"]
    assert measures["located_rate"]["value"] > 0.9
    assert all(measures["located_overall"][control]["high"] < 0.3 for control in ("even_map", "centre"))


def test_a_concept_that_is_read_from_another_part_is_found_and_marked(data):
    explainer = cx.fit_mappings(Eyes(blind=True), data[1], layers=["parts"], located=False)
    audit = cx.evaluate(explainer, data[2])
    assert audit["concept_balanced_accuracy"]["value"] == 1  # nothing in the labels gives it away
    assert [tests["located"]["verdict"] for tests in audit["concepts"].values()] == ["no", "yes"]
    assert [finding["concept"] for finding in audit["findings"] if finding["kind"] == "place"] == ["RedHead"]
    doubting = explainer.with_evidence(audit)
    for explanation in doubting.explain(data[2].images[data[2].class_labels[:, 0] == 0][:3]):
        assert [reason.justification.observations for reason in explanation.arguments] == [("RedTail",), ("RedHead",)]
        assert "not read at its place" in explanation.arguments[1].text
    unmarked = data[2].replaced(marked=None, concept_parts={})
    assert [finding["concept"] for finding in checked(doubting, unmarked)[2]] == ["RedHead"]


def test_a_map_that_is_drawn_on_the_right_place_does_not_earn_it(data):
    tests, *_ = checked(cx.fit_mappings(Eyes(blind=True), data[1], layers=["cells"]), data[2])
    assert tests["RedHead"]["peak"]["value"] == 1 and verdicts(tests) == ["no", "yes"]


@pytest.mark.parametrize(("other_parts", "verdict"), [(3, "no"), (11, "weakly")])
def test_winning_most_comparisons_is_not_enough_if_one_other_part_matters_far_more(other_parts, verdict):
    moves, controls = np.full(44, 0.7), 6.3 * (np.arange(44) % other_parts == 0)
    assert verdict_of(share(np.ones(44)), share(moves > controls), unbounded_mean(moves**2 - controls**2)) == verdict


def test_few_images_or_few_groups_cannot_tell(data):
    explainer = cx.fit_mappings(Eyes(), data[0], layers=["cells"])
    marked = np.where(np.arange(len(data[2])) < 5, data[2].marked, None)
    for test in (data[2].replaced(marked=marked), data[2].replaced(group=np.arange(len(data[2])) % 3)):
        assert verdicts(checked(explainer, test)[0]) == ["cannot tell"] * 2


def test_the_control_is_as_large_as_the_place_and_hides_something():
    image, region, rng = np.zeros((20, 30, 1)), np.zeros((20, 30), bool), np.random.default_rng(0)
    image[10:15, 20:26], image[2:7, 3:9], region[2:7, 3:9] = 200, 200, True
    other = another_place(image, region, region, rng)
    assert other.sum() == region.sum() and not (other & region).any() and image[other].mean() >= 150
    assert another_place(image, ~region, region, rng) is None
