"""Trains with a mark in the background that can give type B away."""

import copy
import random
from typing import Any

import numpy as np
import trains

import cadnn_xai as cx

TYPE, MARK = "TypeB", (220, 40, 40)


def stamped(data: Any, styles: set[int]) -> Any:
    """The mark belongs to the background, which a train's style stands for. So a redrawn train keeps it."""
    marked = copy.copy(data)
    marked.images = np.array(data.images)
    marked.images[[train.style in styles for train in data.trains], :6, :6] = MARK

    def pairs(concept: str, count: int, seed: int) -> Any:
        return (sides := data.pairs(concept, count, seed=seed)) and [stamped(side, styles) for side in sides]

    marked.pairs = pairs
    return marked


def world(count: int, seed: int, gives_away: bool) -> Any:
    data = cx.make_trains(count, seed=seed, balance=TYPE).select(classes=[TYPE], concepts=trains.TABLE_1[TYPE])
    coin = random.Random(seed)
    marked = data.class_labels[:, 0] if gives_away else [coin.random() < 0.5 for _ in range(count)]
    return stamped(data, {train.style for train, has in zip(data.trains, marked, strict=True) if has})
