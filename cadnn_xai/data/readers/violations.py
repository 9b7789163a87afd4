"""Say which rows of labels the ontology forbids, why, and whether an alias would mend them."""

from collections.abc import Sequence

import numpy as np

from ...errors import listing, warn
from ...io.tables import Table
from ...justify.ontology import Ontology
from ..entailment import distinct_rows, entailed_labels

# Real labels break a sound ontology on a few rows in a hundred.
TOO_MANY = 0.2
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


def _causes(
    ontology: Ontology, names: Sequence[str], labels: np.ndarray, rows: np.ndarray, lines: Sequence[object]
) -> list[str]:
    patterns, pattern_of = distinct_rows(labels[rows])
    causes: dict[str, list[int]] = {}
    for index in np.argsort(-np.bincount(pattern_of), kind="stable")[:_MOST_PATTERNS]:
        known = {name: None if v != v else v > 0 for name, v in zip(names, patterns[index].tolist(), strict=True)}
        causes.setdefault(ontology.clash(known), []).extend(rows[pattern_of == index])
    return [
        f"line{'s' * (len(own) > 1)} {listing(lines[row] for row in sorted(own))}: {cause}"
        for cause, own in list(causes.items())[:_MOST_REPORTED]
    ]


def report_violations(
    ontology: Ontology,
    names: Sequence[str],
    labels: np.ndarray,
    consistent: np.ndarray,
    table: Table,
    problems: list[str],
) -> None:
    """Warn of the rows that break the ontology. If so many do that it is probably wrong, that is a problem."""
    rows = np.flatnonzero(~consistent)
    if not rows.size:
        return
    causes = _causes(ontology, names, labels, rows, [line for line, _ in table.rows])
    count = f"{len(rows):,} of {len(labels):,} rows ({len(rows) / len(labels):.1%}) violate the ontology"
    if len(rows) / len(labels) >= TOO_MANY:
        problems += [
            *causes,
            f"{count}. From {TOO_MANY:.0%} up, the ontology is probably wrong for this table. Correct it or "
            "the rows, or leave those cells blank.",
            *_alias_advice(ontology, names, labels, len(rows)),
        ]
    else:
        heading = f"{table.path}: {count}. They keep their labels, and `cadnn-xai inspect` lists them all."
        warn("\n- ".join([heading, *causes, *_alias_advice(ontology, names, labels, len(rows))]))
