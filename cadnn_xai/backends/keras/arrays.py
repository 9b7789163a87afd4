"""The NumPy functions that shared arithmetic may use, for TensorFlow graphs. Such code takes this module as `xp`."""

from typing import Any

import tensorflow as tf

abs, exp, log, maximum, minimum, sqrt = tf.abs, tf.exp, tf.math.log, tf.maximum, tf.minimum, tf.sqrt
max, mean, sum = tf.reduce_max, tf.reduce_mean, tf.reduce_sum
concatenate, reshape, stack, tile, transpose = tf.concat, tf.reshape, tf.stack, tf.tile, tf.transpose
float32, float64, isnan, where, zeros_like = tf.float32, tf.float64, tf.math.is_nan, tf.where, tf.zeros_like
asarray = tf.cast


def take(values: tf.Tensor, indices: Any, axis: int) -> tf.Tensor:
    return tf.gather(values, indices, axis=axis)


def partition(values: tf.Tensor, position: int) -> tf.Tensor:
    """For a position from the end of the last axis. What would come before it is left out."""
    return tf.math.top_k(values, -position).values[..., ::-1]
