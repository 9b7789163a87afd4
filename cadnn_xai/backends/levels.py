"""A CADNN's levels as plain arrays. `xp` is NumPy, or the same functions for a graph."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..fitting.likelihood import probabilities
from ..scores import Group
from .overriding import overridden

ACTIVATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "relu": lambda x, xp: xp.maximum(x, 0),
    "sigmoid": lambda x, xp: (1 + xp.tanh(x / 2)) / 2,
    "tanh": lambda x, xp: xp.tanh(x),
    "linear": lambda x, xp: x,
}


class LevelWeights(NamedTuple):
    """`named` and `free` are each a kernel and a bias, or empty. The last level's named neurons are the classes."""

    named: Sequence[np.ndarray]
    groups: Sequence[Group]
    gain: float
    free: Sequence[np.ndarray] = ()
    activation: str = "linear"

    def chances(self, x: Any, xp: Any) -> Any:
        return xp.transpose(probabilities(xp.transpose(x @ self.named[0] + self.named[1]), self.groups, xp))


def through_levels(levels: Sequence[LevelWeights], x: Any, overrides: Any = None, xp: Any = np) -> dict[str, Any]:
    """What `CadnnLayers` computes from a backbone's features: `classes`, `concepts` and any `free` neurons."""
    concepts, free_neurons, start = [], [], 0
    for level in levels[:-1]:
        parts = []
        if level.named:
            values, columns = level.chances(x, xp), slice(start, start := start + len(level.named[1]))
            concepts.append(
                values if overrides is None else overridden(values, overrides[:, columns], level.groups, xp)
            )
            parts.append(level.gain * concepts[-1])
        if level.free:
            parts.append(ACTIVATIONS[level.activation](x @ level.free[0] + level.free[1], xp))
            free_neurons += parts[1:]
        x = xp.concatenate(parts, 1)
    classes = levels[-1].chances(x, xp)
    outputs = {"classes": classes, "concepts": xp.concatenate(concepts, 1) if concepts else classes[:, :0]}
    return outputs | ({"free": xp.concatenate(free_neurons, 1)} if free_neurons else {})
