"""The one search over graphs: of classes, of properties, and of a diagram's nodes."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Vertex = TypeVar("Vertex")


def reachable(starts: Iterable[Vertex], following: Callable[[Vertex], Iterable[Vertex]]) -> set[Vertex]:
    """The starts, and all that they lead to."""
    reached, waiting = set(), list(starts)
    while waiting:
        if (vertex := waiting.pop()) not in reached:
            reached.add(vertex)
            waiting += following(vertex)
    return reached
