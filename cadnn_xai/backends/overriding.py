"""Set some concepts' probabilities, and keep each exclusive group a distribution."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..scores import Group

_TINY = 1e-30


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
