"""The CADNN paper's two ways to train: all at once, or level by level and then fine-tuned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tensorflow as tf

from ..backends.keras.levels import CadnnLayers
from ..errors import InputError
from ..fitting.calibration import calibration
from ..fitting.likelihood import Likelihood, as_choices
from ..training.augmentation import augmented
from ..training.backbones import is_published_weight
from ..training.checkpoints import Checkpoint, History
from ..training.loop import Schedule, train
from ..training.normalisation import settle_normalisation
from .losses import Counterfactuals, counterfactual_loss, damped, direct_loss, joint_loss, ontology_loss, weight_penalty

PROCEDURES = ("joint", "pretrain")
_ALIGNED_RATE = 0.1
_PRETRAINED_RATE = 0.3
_FEWEST_TO_CALIBRATE = 100
_LEAST_LABELLED_SHARE = 1 / 8


@dataclass(frozen=True)
class Loss:
    """`weights` has one for each level of concepts, then that of the classes. `offsets` has one for each logit.

    Concept losses are averaged over the images that have labels, however few. The backbone would learn those few by
    heart at the cost of the classes, so it hears of concepts only in proportion to their `labelled_share`.
    """

    weights: Sequence[float]
    offsets: np.ndarray
    weight_decay: float = 0.0
    counterfactuals: Counterfactuals | None = None
    conflicts: Sequence[Sequence[int]] = ()
    ontology_weight: float = 0.0
    labelled_share: float = 1.0

    def __call__(self, head: CadnnLayers, variables: Sequence[Any], images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        """`labels` holds concepts, classes, then any drawn counterfactuals."""
        features = head.backbone(images, training=True)
        penalties = head.backbone.losses  # a user's own regularisers

        # Compiled apart from the backbone: these are many tiny operations, which XLA fuses into a few.
        @tf.function(jit_compile=True, autograph=False)
        def after_backbone(features: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
            logits, probabilities, _ = head(features)
            total = 0.0
            if self.labelled_share < 1:
                total += (1 - self.labelled_share) * direct_loss(head, features, labels)
                features = damped(features, self.labelled_share)
                gentle, probabilities, _ = head(features)
                logits = [*gentle[:-1], logits[-1]]
            adjusted = [raw + self.offsets[output.columns] for raw, output in zip(logits, head.outputs, strict=True)]
            total += joint_loss(head, adjusted, labels, self.weights)
            if self.counterfactuals is not None:
                total += counterfactual_loss(head, features, labels[:, head.classes.columns.stop :])
            if self.conflicts:
                concepts = tf.concat(probabilities[:-1], axis=1)
                total += self.ontology_weight * ontology_loss(concepts, labels[:, head.classes.columns], self.conflicts)
            return total

        if self.weight_decay:
            penalties = [*penalties, self.weight_decay * weight_penalty(variables)]
        return tf.add_n([after_backbone(features, labels), *penalties])


def _stages(head: CadnnLayers, loss: Loss, procedure: str) -> list[tuple[str, Loss, list[tuple[Any, float]]]]:
    """For each stage, its name, its loss, and its variables with their factors on the learning rate."""
    everything = head.model.trainable_variables
    if procedure == "joint":
        return [("", loss, [(everything, 1.0)])]
    stages: list[tuple[str, Loss, list[tuple[Any, float]]]] = []
    aligned: list[Any] = []
    new = list(head.backbone.trainable_variables)
    for conceptual, free in head.levels:
        if conceptual and loss.weights[index := head.outputs.index(conceptual)]:
            new += conceptual.dense.trainable_variables
            weights = [weight if position <= index else 0.0 for position, weight in enumerate(loss.weights)]
            stages.append(
                (
                    f" (level {index + 1})",
                    Loss(weights, loss.offsets, loss.weight_decay),
                    [(aligned, _ALIGNED_RATE), (new, 1.0)],
                )
            )
            aligned, new = aligned + new, []
        if free:
            new += free.trainable_variables
    rest = [variable for variable in everything if not any(variable is done for done in aligned)]
    stages.append((" (classes)", loss, [(aligned, _ALIGNED_RATE), (rest, 1.0)]))
    return [*stages, (" (fine-tuning)", loss, [(everything, _ALIGNED_RATE)])]


def _gentler_on_pretrained(groups: Sequence[tuple[Any, float]]) -> list[tuple[Any, float]]:
    return [
        ([variable for variable in variables if is_published_weight(variable) == published], factor * rate)
        for variables, factor in groups
        for published, rate in ((False, 1.0), (True, _PRETRAINED_RATE))
    ]


def require_epochs(schedule: Schedule, weights: Sequence[float], procedure: str) -> None:
    stages = 1 if procedure == "joint" else 2 + sum(weight > 0 for weight in weights[:-1])
    if schedule.epochs < stages:
        raise InputError(f"Pre-training these levels has {stages} stages, so it needs {stages} epochs or more.")


def train_cadnn(
    head: CadnnLayers,
    images: Any,
    labels: np.ndarray,
    loss: Loss,
    schedule: Schedule,
    *,
    procedure: str,
    augment: Sequence[str],
    checkpoint: Checkpoint | None,
    seed: int,
    title: str,
    validate: Callable[[], dict[str, float]],
) -> History:
    """The stages share the schedule's epochs, so that both procedures cost the same."""
    labelled = np.flatnonzero(~np.isnan(labels[:, : head.concept_count]).all(axis=1))
    scarce = any(loss.weights[:-1]) and 0 < len(labelled) < _LEAST_LABELLED_SHARE * len(labels)

    def batches(rows: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if scarce:  # or most batches would have no concept label at all
            share = max(1, int(_LEAST_LABELLED_SHARE * rows.shape[1]))
            rows = np.hstack([rng.choice(labelled, (len(rows), share)), rows[:, share:]])
        drawn = [] if loss.counterfactuals is None else [loss.counterfactuals.draw(rng, rows.size)]
        return augmented(images[rows.ravel()], augment, rng), np.hstack([labels[rows.ravel()], *drawn])

    if any(loss.weights[:-1]) and len(labelled):
        loss = replace(loss, labelled_share=len(labelled) / float((~np.isnan(labels)).any(axis=1).sum()))
    stages = _stages(head, loss, procedure)
    history: History = []
    for (name, stage_loss, groups), epochs in zip(
        stages, np.array_split(range(schedule.epochs), len(stages)), strict=True
    ):
        variables = [variable for group, _ in groups for variable in group]
        history += train(
            lambda x, y, objective=stage_loss, variables=variables: objective(head, variables, x, y),  # type: ignore[misc]
            _gentler_on_pretrained(groups),
            batches,
            images.shape,
            replace(schedule, epochs=len(epochs)),
            seed=seed + len(history),
            title=title + name,
            validate=validate,
            finish=lambda: settle_normalisation(head.backbone, images, seed),
            checkpoint=checkpoint and checkpoint.of_stage(len(history)),
        )
    return history


def calibrate(head: CadnnLayers, features: np.ndarray, labels: np.ndarray, loss: Loss) -> None:
    """Fold a temperature for each concept or group of a supervised level into its weights, given enough labels."""
    for index, (output, weight) in enumerate(zip(head.outputs[:-1], loss.weights, strict=False)):
        level_labels = labels[:, output.columns]
        if weight and (~np.isnan(level_labels)).any(axis=1).sum() >= _FEWEST_TO_CALIBRATE:
            logits = np.asarray(head(tf.constant(features))[0][index]).T
            likelihood = Likelihood(level_labels, as_choices(len(logits), output.choices.groups))
            slopes = calibration(logits, likelihood, loss.offsets[output.columns], shift_spread=0)[0]
            output.dense.set_weights([part * slopes for part in output.dense.get_weights()])
