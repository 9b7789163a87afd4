"""Say which rows of labels the ontology forbids, why, and whether an alias would mend them."""

from collections.abc import Sequence

import numpy as np

from ...errors import listing
from ...justify.ontology import Ontology
from ..dataset import entailed_labels

_MOST_PATTERNS = 50
_MOST_REPORTED = 5
_MOST_PROPERTIES = 30


def _possible(ontology: Ontology, expression: str) -> bool:
    return ontology.consequences({expression: True}, []) is not None


def _alias_advice(ontology: Ontology, names: Sequence[str], labels: np.ndarray, clashing: int) -> list[str]:
    """A column often names a part of what is pictured, such as a wagon, where the ontology needs `has some Wagon`."""
    written = [ontology.render(ontology.expression(name)) for name in names]
    for link in ontology.object_properties()[:_MOST_PROPERTIES]:
        aliases = {
            name: f"{link} some {text}"
            for name, text in zip(names, written, strict=True)
            if ontology.expression(name).iri
            and not _possible(ontology, f"{text} and {link} some Thing")
            and _possible(ontology, f"{link} some {text}")
        }
        if aliases and not set(aliases.values()) & set(written):
            left = int((~entailed_labels(ontology, [aliases.get(name, name) for name in names], labels, [])[1]).sum())
            if left < clashing / 2:
                flags = " ".join(f'--alias "{name}={meaning}"' for name, meaning in aliases.items())
                outcome = f"only {left:,} rows clash" if left else "every row is consistent"
                return [f"these columns may name parts of what is pictured. With {flags}, {outcome}."]
    return []


def violations(
    ontology: Ontology, names: Sequence[str], labels: np.ndarray, consistent: np.ndarray, lines: Sequence[object]
) -> list[str]:
    rows = np.flatnonzero(~consistent)
    if not rows.size:
        return []
    patterns, pattern_of, counts = np.unique(
        np.nan_to_num(labels[rows], nan=-1), axis=0, return_inverse=True, return_counts=True
    )
    causes: dict[str, list[int]] = {}
    for index in np.argsort(-counts, kind="stable")[:_MOST_PATTERNS]:
        known = {name: None if v < 0 else v > 0 for name, v in zip(names, patterns[index].tolist(), strict=True)}
        causes.setdefault(ontology.clash(known), []).extend(rows[pattern_of.ravel() == index])
    problems = [
        f"line{'s' * (len(own) > 1)} {listing(lines[row] for row in sorted(own))}: {cause}"
        for cause, own in list(causes.items())[:_MOST_REPORTED]
    ]
    problems.append(
        f"{len(rows):,} of {len(labels):,} rows violate the ontology. Correct them, or leave those cells blank."
    )
    return problems + _alias_advice(ontology, names, labels, len(rows))
