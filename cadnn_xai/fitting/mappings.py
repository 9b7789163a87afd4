"""Fitted mapping networks as plain arrays, from a classifier's features to the probabilities of concepts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from ..scores import Group
from .likelihood import probabilities


@dataclass(frozen=True)
class MappingNetwork:
    """One trained network: Keras's order of kernels and biases, and its balanced scores on validation data."""

    weights: list[np.ndarray]
    loss: float
    accuracy: float
    epochs: int

    @property
    def hidden(self) -> tuple[int, ...]:
        return tuple(len(bias) for bias in self.weights[1:-1:2])

    def logits(self, features: np.ndarray) -> np.ndarray:
        return self.logits_after_first(features @ self.weights[0] + self.weights[1])

    def logits_after_first(self, values: Any, xp: Any = np) -> Any:
        for kernel, bias in zip(self.weights[2::2], self.weights[3::2], strict=True):
            values = xp.maximum(values, 0) @ kernel + bias
        return values[..., 0]

    def rescaled(self, slope: float, shift: float) -> "MappingNetwork":
        *earlier, kernel, bias = self.weights
        return replace(self, weights=[*earlier, slope * kernel, slope * bias + shift])

    def narrowed(self, columns: np.ndarray) -> "MappingNetwork":
        return replace(self, weights=[self.weights[0][columns], *self.weights[1:]])


def stacked_logits(networks: Sequence[MappingNetwork], features: Any, xp: Any = np) -> Any:
    """(M, N) from standardised features, with one product for all the first layers."""
    first = features @ np.hstack([network.weights[0] for network in networks])
    bounds = pairwise(accumulate((len(network.weights[1]) for network in networks), initial=0))
    pairs = zip(networks, (first[:, start:stop] for start, stop in bounds), strict=True)
    return xp.stack([network.logits_after_first(part + network.weights[1], xp) for network, part in pairs])


class Correction(NamedTuple):
    """A linear function of the standardised features to add to the logits, which are then rescaled."""

    kernel: np.ndarray
    bias: np.ndarray
    slopes: np.ndarray
    shifts: np.ndarray


@dataclass(frozen=True)
class Mappings:
    """A network for each concept. They read the features after `mean` and `scale` have standardised them."""

    networks: Sequence[MappingNetwork]
    groups: Sequence[Group]
    mean: np.ndarray
    scale: np.ndarray
    correction: Correction | None = None

    def standardised(self, features: np.ndarray) -> np.ndarray:
        return (features - self.mean) / self.scale

    def uncorrected(self, standardised: Any, xp: Any = np) -> Any:
        return stacked_logits(self.networks, standardised, xp)

    def logits(self, features: Any, xp: Any = np) -> Any:
        """(M, N). `xp` is NumPy, or the same functions for a graph."""
        standardised = self.standardised(features)
        logits = self.uncorrected(standardised, xp)
        if self.correction:
            kernel, bias, slopes, shifts = self.correction
            logits = slopes[:, None] * (logits + kernel @ xp.transpose(standardised) + bias[:, None]) + shifts[:, None]
        return logits

    def probabilities(self, features: Any, xp: Any = np) -> Any:
        return xp.asarray(xp.transpose(probabilities(self.logits(features, xp), self.groups, xp)), xp.float32)

    def weights(self) -> list[np.ndarray]:
        fitted = [array for network in self.networks for array in network.weights]
        return [self.mean, self.scale, *fitted, *(self.correction or ())]
