"""How every network of a study is trained."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Each field is the argument of `fit_cadnn` with that name."""

    backbone: str | None = None
    epochs: int | None = None
    stages: int = 4
    freeze: int = 0
    crop: float = 1.0
    augment: Sequence[str] = ()
    balance: float = 0.0
    batch_size: int = 64
    learning_rate: float = 3e-3

    def __post_init__(self) -> None:
        if not isinstance(self.augment, str):
            object.__setattr__(self, "augment", tuple(sorted(self.augment)))
