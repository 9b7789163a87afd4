"""Twenty labelled images among hundreds, with rules that were drafted from them, as `discover` leaves things."""

import numpy as np
import pytest
from spots import CLASSES, COLOURS, Spotter, as_folders, spots

import cadnn_xai as cx
from cadnn_xai.data.partly_labelled import has_labels, without_lopsided_labels
from cadnn_xai.fitting.teaching_order import teaching_order

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
IMAGES, KINDS, HAS, _ = spots(300)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """From a table that labels the first images, and marks some of those as picked."""
    folder = as_folders(tmp_path_factory.mktemp("few"), IMAGES, KINDS)

    def load(labelled, picked=0):
        rows = [["image", "class", "chosen_by", *COLOURS]]
        for row, (kind, has) in enumerate(zip(KINDS, HAS, strict=True)):
            cells = np.where(has, "yes", "no") if row < labelled else [""] * 3
            rows.append([f"{CLASSES[kind]}/{row}.png", CLASSES[kind], "discover" * (row < picked), *cells])
        (table := folder / "labels.csv").write_text("\n".join(map(",".join, rows)))
        cx.draft_ontology(table, class_column="class", output=folder / "rules.ttl", force=True)
        return cx.load_dataset(table, ontology=folder / "rules.ttl", class_column="class")

    return load


def test_denials_that_only_the_rules_make_are_left_out(loaded):
    data = loaded(21)
    assert (data.labels(["green"]) == 0).sum() == 200 and (data.labels(["green"]) == 1).sum() == 7
    kept = without_lopsided_labels(data, 0)
    assert np.flatnonzero(has_labels(kept)).tolist() == list(range(21))
    assert np.array_equal(kept.labels(COLOURS)[:21], HAS[:21])


@pytest.mark.slow
def test_every_label_is_learnt_from_and_the_audit_claims_nothing_of_unlabelled_images(loaded):
    data, (images, _, has, _) = loaded(21), spots(60, seed=3)
    explainer = cx.fit_mappings(Spotter(), data)
    assert np.abs(explainer.predict(images)["concepts"] - has).max() < 0.2 and explainer.familiarity
    assert explainer.provenance.was_fitted_on(data.images[:21]).all()
    audit = cx.evaluate(explainer, data)
    assert audit["statuses"]["justified"]["value"] == 1 and audit["categories"]["all_correct"] is None


def test_labels_that_mean_nothing_get_no_credit(loaded):
    data = loaded(60).select(concepts=["blue"])
    coins = np.random.default_rng(0).integers(2, size=(300, 1))
    noise = np.random.default_rng(1).integers(25, size=IMAGES.shape, dtype=np.uint8)  # which a probe can memorise
    data = data.replaced(images=IMAGES + noise // 2, files=None)
    data = data.replaced(concept_labels=np.where(np.arange(300)[:, None] < 60, coins, np.nan).astype(np.float32))
    assert cx.fit_mappings(Spotter(), data).settings["mappings"]["blue"]["validation_interval"][0] < 0.5


@pytest.mark.slow
def test_picked_images_back_no_promise_and_no_audit(loaded):
    at_random, picked = loaded(300), loaded(300, picked=250)
    assert cx.fit_mappings(Spotter(), at_random, risk=0.2).promise["risk"]
    with pytest.warns(cx.InputWarning, match="250 images were picked for labelling"):
        assert cx.fit_mappings(Spotter(), picked, risk=0.2).promise["risk"] is None
    earlier = cx.fit_mappings(Spotter(), at_random.subset(slice(30)))
    assert cx.evaluate(earlier, picked)["left_out"] == 250


def test_the_order_reaches_each_kind_of_image_and_skips_those_that_are_known():
    rng, sizes = np.random.default_rng(0), [300, 200, 20, 12, 12]
    cluster = np.repeat(np.arange(5), sizes)
    features = (8 * rng.normal(size=(5, 12))[cluster] + rng.normal(size=(len(cluster), 12))).astype(np.float32)
    kinds = np.minimum(cluster, 2)
    assert set(cluster[teaching_order(features, kinds, 12)]) == set(range(5))
    assert set(cluster[teaching_order(features, kinds, 3, known=500)]) == {2, 3, 4}
