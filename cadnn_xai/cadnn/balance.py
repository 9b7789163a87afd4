"""Weigh up rare values by adjusting their logits in the loss (Menon et al., 2021).

Training aims at the same network as if each label had the weight `share ** -balance`, but no batch is swayed by one
heavy label.
"""

from collections.abc import Sequence

import numpy as np

from ..backends.keras.levels import Output


def logit_offsets(outputs: Sequence[Output], labels: np.ndarray, balance: float) -> np.ndarray:
    """For each column of the labels, what the loss adds to its logit: `balance` times the log of the value's odds."""
    true, rivals = (labels == 1).sum(axis=0), (labels == 0).sum(axis=0)
    for output in outputs:
        for group in output.choices.groups:
            columns = output.columns.start + np.array(group.columns)
            none = (labels[:, columns] == 0).all(axis=1).sum()
            rivals[columns] = true[columns].max() if group.exhaustive else none
    return (balance * np.log((true + 1) / (rivals + 1))).astype(np.float32)
