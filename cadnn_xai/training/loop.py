"""The one mini-batch loop that trains classifiers and CADNNs alike, so that they are compared on equal terms."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from ..backends.keras.settings import has_gpu
from ..errors import InputError, require_positive
from ..io.progress import log, track
from .checkpoints import Checkpoint, History, Position

Objective = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
_CHUNK_BYTES = 32 << 20
_SECONDS_BETWEEN_LINES = 10  # a small data set has hundreds of quick epochs


@dataclass(frozen=True)
class Schedule:
    """Adam, with a short warm-up and a cosine decay to zero."""

    epochs: int
    batch_size: int
    learning_rate: float

    def __post_init__(self) -> None:
        require_positive(epochs=self.epochs, batch_size=self.batch_size, learning_rate=self.learning_rate)


def log_device() -> None:
    log.info("Fitting on %s", "a GPU, where a seed does not repeat exactly" if has_gpu() else "the CPU")


def _optimizer(variables: Sequence[keras.Variable], rate: float, steps: int) -> keras.optimizers.Optimizer:
    warm_up = max(1, steps // 20)
    decay = keras.optimizers.schedules.CosineDecay(
        rate / 20, max(1, steps - warm_up), warmup_target=rate, warmup_steps=warm_up
    )
    optimizer = keras.optimizers.Adam(decay)
    optimizer.build(variables)
    return optimizer


def train(
    objective: Objective,
    groups: Sequence[tuple[Sequence[keras.Variable], float]],
    batches: Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]],
    shape: Sequence[int],
    schedule: Schedule,
    *,
    seed: int,
    title: str,
    validate: Callable[[], dict[str, float]],
    finish: Callable[[], None] = lambda: None,
    checkpoint: Checkpoint | None = None,
) -> History:
    """Minimise `objective(images, labels)`. Each group of variables has a factor on the learning rate.

    `batches` turns (steps, batch size) row numbers into their images and labels. `shape` is that of all the images.
    `finish` is called after the last step, before the last validation.
    """
    batch_size = min(schedule.batch_size, shape[0])
    steps = shape[0] // batch_size
    groups = [(list(variables), factor) for variables, factor in groups if variables]
    optimizers = [
        _optimizer(group, schedule.learning_rate * factor, steps * schedule.epochs) for group, factor in groups
    ]

    @tf.function(jit_compile=True, autograph=False)
    def update(gradients: list[list[tf.Tensor]]) -> None:
        # Compiled apart from the forward pass: XLA fuses Adam's many small steps, but slows convolutions on a CPU.
        for optimizer, (variables, _), slopes in zip(optimizers, groups, gradients, strict=True):
            optimizer.apply(slopes, variables)

    @tf.autograph.experimental.do_not_convert
    def learn(images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = objective(tf.cast(images, tf.float32), labels)
        sources = [[variable.value for variable in variables] for variables, _ in groups]
        update(tape.gradient(loss, sources, unconnected_gradients=tf.UnconnectedGradients.ZERO))
        return loss

    @tf.function(reduce_retracing=True)
    def run(images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        total = tf.constant(0.0)
        for step in tf.range(tf.shape(images)[0]):
            tf.autograph.experimental.set_loop_options(parallel_iterations=1)
            total += learn(images[step], labels[step])
        return total

    # A few steps a call keep Python out of the way, and still let Ctrl-C through within seconds.
    per_call = int(np.clip(_CHUNK_BYTES // (4 * batch_size * math.prod(shape[1:])), 1, 32))
    rng = np.random.default_rng(seed)
    state = [variable for optimizer in optimizers for variable in optimizer.variables]
    at = (checkpoint.restore(state) if checkpoint else None) or Position()
    if at.random:
        rng.bit_generator.state = at.random
        done = (len(at.history) + at.step / steps) / schedule.epochs
        log.info("%s: going on from a checkpoint, with %s done", title, f"{done:.0%}")
    told_at = time.monotonic()
    for epoch in range(len(at.history) + 1, schedule.epochs + 1):
        at.order = at.order or rng.permutation(shape[0])[: steps * batch_size].reshape(steps, batch_size).tolist()
        for first in track(range(at.step, steps, per_call), f"{title}, epoch {epoch} of {schedule.epochs}"):
            started, rows = time.perf_counter(), np.array(at.order[first : first + per_call])
            at.loss += float(run(*(part.reshape(*rows.shape, *part.shape[1:]) for part in batches(rows, rng))))
            if not math.isfinite(at.loss):
                raise InputError(f"{title}: the loss became {at.loss} in epoch {epoch}. Lower the learning rate.")
            at.step, at.random = first + len(rows), rng.bit_generator.state
            at.seconds += time.perf_counter() - started
            if checkpoint:
                checkpoint.keep(state, at)
        if epoch == schedule.epochs:
            finish()
        scores = {"loss": at.loss / steps, **validate()}
        if epoch == schedule.epochs or time.monotonic() - told_at >= _SECONDS_BETWEEN_LINES:
            shown = ", ".join(f"{name.replace('_', ' ')} {value:.4f}" for name, value in scores.items())
            minutes = at.seconds * (schedule.epochs - epoch) / 60
            left = f"; about {minutes:.0f} minutes left" if minutes >= 2 else ""
            log.info("%s, epoch %d of %d: %s%s", title, epoch, schedule.epochs, shown, left)
            told_at = time.monotonic()
        at = Position([*at.history, {**scores, "seconds": at.seconds}], random=at.random)
    if checkpoint:
        checkpoint.keep(state, at, finished=True)
    return at.history
