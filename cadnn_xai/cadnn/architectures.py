"""The CADNN paper's named architectures, as levels for any data set."""

from collections.abc import Sequence

import numpy as np

from ..data.dataset import ConceptDataset
from ..data.groups import is_one_choice
from ..data.hierarchy import concept_levels, middle_concepts
from ..data.requirements import learnable_concepts
from ..errors import InputError, require_choice
from .model import Level

FREE_NEURONS = 10
_COMBINING_NEURONS = 64
ARCHITECTURES = ("plain", "concepts-only", "cadnn", "incomplete", "incomplete-free", "deep")


def levels_for(
    data: ConceptDataset, architecture: str, *, free: int = FREE_NEURONS, weight: float = 1.0, hide: Sequence[str] = ()
) -> list[Level]:
    """The levels of a named architecture, derived from the data's concepts and its ontology.

    Unless exactly one of the data's concepts holds in each image, a plain layer of 64 neurons follows each level. A
    concept that is true of all the labelled images, or of none, is left out.

    Args:
        architecture: `plain` has no levels. `cadnn` has every concept and `free` free neurons a level, and
            `concepts-only` no free ones. `incomplete-free` and `incomplete` are those two, less the concepts in `hide`
            (by default the last). `deep` has at least two levels, adding the ontology's middle classes if it must.
        weight: each level's concept weight.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> cx.levels_for(train, "deep")[1].concepts
    ('ClosedShoe', 'LightTop', 'WarmTop')
    """
    require_choice("architecture", architecture, ARCHITECTURES)
    if architecture == "plain":
        return []
    by_meaning = dict(zip(data.ontology.distinct(data.concepts), data.concepts, strict=True))
    hidden = [by_meaning.get(data.ontology.expression(name), name) for name in hide]
    for name in hidden:
        require_choice("concept to hide", name, data.concepts)
    # With no concept labels at all, the ontology loss can still teach.
    learnable = list(data.concepts) if np.isnan(data.concept_labels).all() else learnable_concepts(data)
    if architecture.startswith("incomplete") and not hidden:
        hidden = learnable[-1:]
    concepts = [name for name in learnable if name not in hidden]
    if not concepts:
        raise InputError(f"The architecture {architecture!r} needs a concept, but none is left.")
    groups = concept_levels(data.ontology, concepts)
    if architecture == "deep" and len(groups) == 1:
        groups = concept_levels(
            data.ontology, [*concepts, *(name for name in middle_concepts(data, concepts) if name not in hidden)]
        )
        if len(groups) == 1:
            raise InputError("The ontology has no classes between these concepts and the classes. Use 'cadnn'.")
    if architecture in ("concepts-only", "incomplete"):
        # With no free neurons, a second level would cut the classes off from the first.
        groups, free = [concepts], 0
    levels = [Level(group, free=free, weight=weight) for group in groups]
    if is_one_choice(data.ontology, learnable, data.labels(learnable)):
        return levels
    # Concepts that occur together combine by "and" and "or", which one linear layer follows poorly.
    return [layer for level in levels for layer in (level, Level(free=_COMBINING_NEURONS))]
