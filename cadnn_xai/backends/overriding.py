"""Set some concepts' probabilities, and keep each exclusive group a distribution."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..scores import Group

_TINY = 1e-30


def evened(values: Any, groups: Sequence[Group], xp: Any = np) -> Any:
    """(N, M) probabilities, with even odds in place of NaN. What was not seen then sways nothing."""
    even = np.full(values.shape[1], 0.5, np.float32)
    for group in groups:
        even[list(group.columns)] = 1 / (len(group.columns) + (not group.exhaustive))
    return xp.where(xp.isnan(values), xp.zeros_like(values) + even, values)


def overridden(
    values: Any, overrides: Any, groups: Sequence[Group], xp: Any = np, detached: Callable[[Any], Any] = lambda x: x
) -> Any:
    """(N, M) `overrides` where they are not NaN. The rest of a group shares the probability that is left.

    `detached` keeps gradients from passing through those shares.
    """
    unset = xp.isnan(overrides)
    given = xp.where(unset, xp.zeros_like(overrides), overrides)
    if groups:
        members = np.stack([np.isin(range(values.shape[1]), group.columns) for group in groups], 1).astype(np.float32)
        has_none = np.array([not group.exhaustive for group in groups], np.float32)
        others = xp.where(unset, values + _TINY, xp.zeros_like(values))
        none = (xp.maximum(1 - values @ members, 0) + _TINY) * has_none
        shares = others / xp.maximum((others @ members + none) @ members.T, _TINY)
        left = xp.maximum(1 - given @ members, 0) @ members.T
        is_touched = xp.asarray(~unset, xp.float32) @ members @ members.T > 0
        values = xp.where(is_touched, detached(shares * left), values)
    return xp.where(unset, values, given)
