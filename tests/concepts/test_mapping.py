import math
from dataclasses import asdict

import keras
import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import cadnn_xai as cx
from cadnn_xai.concepts.input_reduce import input_reduce, perturbation_importance
from cadnn_xai.concepts.mapping import Examples, _Stack, train_mappings
from cadnn_xai.concepts.span import train_in_span
from cadnn_xai.fitting.calibration import calibration
from cadnn_xai.fitting.likelihood import Likelihood, as_choices, balanced_weights
from cadnn_xai.fitting.linear import fit_linear
from cadnn_xai.io.storage import Rows


@pytest.fixture(scope="module")
def planted():
    """Of 60 features, the first concept depends on 3 and 41, and the second, a rare one, on 55."""
    features = np.random.default_rng(0).normal(size=(1_400, 60)).astype(np.float32)
    labels = np.stack([features[:, 3] + features[:, 41] > 0, features[:, 55] > 1.3], 1).astype(np.float32)
    return Examples(features[:1_000], labels[:1_000]), Examples(features[1_000:], labels[1_000:])


def test_a_stacked_network_learns_what_it_would_alone(planted):
    together = train_mappings(*planted, (10, 5), seed=1)
    (alone,) = train_mappings(*(Examples(part.features, part.labels[:, 1:]) for part in planted), (10, 5), seed=1)
    assert together[1].epochs == alone.epochs != together[0].epochs
    for weight, other in zip(together[1].weights, alone.weights, strict=True):
        np.testing.assert_allclose(weight, other, atol=1e-4)
    assert together[0].accuracy > 0.88 and together[1].accuracy > 0.7


@pytest.mark.parametrize("hidden", [(), (10, 5)])
def test_our_adam_takes_the_steps_that_kerass_does(planted, hidden):
    model, rng = cx.build_mapping_network(60, hidden=hidden), np.random.default_rng(0)
    start = [rng.normal(0, 0.3, weights.shape) for weights in model.get_weights()]
    model.set_weights(start)
    model.compile(keras.optimizers.Adam(1e-3), "binary_crossentropy")
    stack = _Stack([[np.atleast_2d(weights).T for weights in start]], np.ones((1, 60), bool))
    rows = rng.integers(1_000, size=(40, 1, 32))
    stack.epoch(planted[0].features, rows)
    for (batch,) in rows:
        model.train_on_batch(planted[0].features[batch], np.repeat([0.0, 1.0], 16))
    assert np.abs(model.get_weights()[0] - start[0]).max() > 0.01
    for ours, theirs in zip(stack.weights_of(0), model.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_streamed_features_give_the_same_networks(planted):
    streamed = Examples(Rows(planted[0].features), planted[0].labels)
    for one, other in zip(
        *(train_mappings(part, planted[1], (), seed=0, epochs=3) for part in (planted[0], streamed)), strict=True
    ):
        np.testing.assert_allclose(one.weights[0], other.weights[0], atol=1e-6)


def test_unknown_labels_are_not_read_as_false(planted):
    labels = planted[0].labels.copy()
    labels[np.flatnonzero(labels[:, 0])[100:], 0] = np.nan
    assert train_mappings(Examples(planted[0].features, labels), planted[1], (), seed=0)[0].accuracy > 0.85


def test_rank_one_importance_equals_a_pass_for_each_feature(planted):
    mapping, (features, labels) = (
        train_mappings(*planted, (10, 5), seed=1, epochs=5)[0],
        (planted[1].features, planted[1].labels[:, 0]),
    )
    model = cx.build_mapping_network(60)
    model.set_weights(mapping.weights)
    order, expected = np.random.default_rng(7).permutation(len(labels)), []
    for column in (0, 3, 41):
        shuffled = features.copy()
        shuffled[:, column] = features[order, column]
        p = np.asarray(model(shuffled))[:, 0]
        expected.append(-balanced_weights(labels[:, None])[:, 0] @ np.log(np.where(labels == 1, p, 1 - p)))
    np.testing.assert_allclose(
        perturbation_importance(mapping, features, labels, np.array([0, 3, 41]), 7), expected, rtol=1e-3
    )


@pytest.mark.slow
def test_input_reduce_finds_planted_features(planted):
    reduced = input_reduce(*planted, [30, 30], (10, 5), most=60, seed=0)
    for (columns, mapping), wanted in zip(reduced, ({3, 41}, {55}), strict=True):
        assert wanted <= set(columns) and len(columns) <= len(wanted) + 3 and mapping.accuracy > 0.97
        assert not np.delete(mapping.weights[0], columns, axis=0).any()


def test_calibration_undoes_balanced_training():
    rng = np.random.default_rng(0)
    truth = rng.normal(-2, 1.5, 20_000)
    labels = (rng.random(len(truth)) < 1 / (1 + np.exp(-truth))).astype(float)
    logits, likelihood = 3 * (truth[None] + 2), Likelihood(labels[:, None], as_choices(1, []))
    assert np.ravel(calibration(logits, likelihood, logit([labels.mean()]))) == pytest.approx((1 / 3, -2), abs=0.06)
    assert np.ravel(calibration(logits, likelihood, np.array([-2.0]), 0)) == pytest.approx((1 / 3, -2), abs=0.02)


@pytest.mark.parametrize(("letter", "count"), [("a", 10_480), ("b", 10_464), ("c", 10_608)])
def test_the_papers_networks_have_table_1s_feature_counts(letter, count):
    model = cx.build_classifier((152, 152, 3), 1, backbone=f"paper-{letter}")
    norms = [layer for layer in model.layers if layer.name.endswith("_norm")][5:]
    assert sum(math.prod(layer.output.shape[1:]) for layer in norms) == count


def test_networks_trained_in_the_span_of_few_images_read_new_ones():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(400, 4))
    features = (factors @ rng.normal(size=(4, 600)) / 4 + rng.normal(size=(400, 600))).astype(np.float32)
    labels = (factors[:, :2] > 0).astype(np.float32)
    train, held, test = (Examples(features[rows], labels[rows]) for rows in np.split(np.arange(400), [120, 200]))
    for mapping, truth in zip(train_in_span(train, held, (10, 5), seed=0), test.labels.T, strict=True):
        assert ((mapping.logits(test.features) >= 0) == truth).mean() > 0.85
        assert np.linalg.matrix_rank(np.vstack([train.features, mapping.weights[0].T]), tol=1e-3) == 120


@pytest.mark.parametrize("images", [30, 600])
def test_the_linear_fit_ends_where_scikit_learns_does_on_features_that_move_together(images):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(images, 5)) @ rng.normal(size=(5, 200)) + rng.normal(size=(images, 200))
    features = ((features - features.mean(0)) / features.std(0)).astype(np.float32)
    labels = (features[:, :1] - features[:, 1:2] + rng.normal(0, 0.5, (images, 1)) > 0).astype(np.float32)
    kernel, bias, _ = fit_linear(features, Likelihood(labels, as_choices(1, [])), 1)
    theirs = LogisticRegression(C=0.5, tol=1e-8, max_iter=5_000).fit(features, labels[:, 0])
    assert np.abs(expit(features @ kernel[0] + bias) - theirs.predict_proba(features)[:, 1]).mean() < 0.01


def test_familiarity_from_the_features_that_were_mapped_is_that_of_running_the_classifier_again(classifier, fashion):
    train, held = fashion[0].subset(slice(300)), fashion[1]
    reused, rerun = (
        cx.fit_mappings(classifier, train, validation=held, layers=[layer], shapes=[()]).familiarity
        for layer in ("dense_1", "flat")
    )
    for name, array in asdict(reused).items():
        np.testing.assert_allclose(array, vars(rerun)[name], atol=2e-3)
