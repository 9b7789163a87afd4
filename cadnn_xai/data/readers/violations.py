"""Say which rows of labels the ontology forbids, why, and whether an alias would mend them."""

from collections.abc import Sequence

import numpy as np

from ...errors import warn
from ...io.tables import Table
from ...logic.entailment import distinct_rows, entailed_labels
from ...logic.justify.ontology import Ontology
from ...logic.turtle import is_checklist

# Real labels break a sound ontology on a few rows in a hundred.
TOO_MANY = 0.2
# A drafted checklist decides every row, and may be wrong in a third of those that it was learnt from.
_TOO_MANY_FOR_A_CHECKLIST = 0.5
_MOST_PATTERNS = 50
_MOST_REPORTED = 3
_MOST_PROPERTIES = 30
_UNTOLD = "Their causes were not looked into. Mend the others first."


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


def by_cause(
    ontology: Ontology, names: Sequence[str], labels: np.ndarray, rows: np.ndarray, most_patterns: int
) -> dict[str, list[int]]:
    """The rows that break the ontology, under why they do, commonest first. Only so many patterns are looked into."""
    patterns, pattern_of = distinct_rows(labels[rows])
    causes: dict[str, list[int]] = {}
    for rank, index in enumerate(np.argsort(-np.bincount(pattern_of), kind="stable")):
        known = zip(names, patterns[index].tolist(), strict=True)
        cause = ontology.clash({n: None if v != v else v > 0 for n, v in known}) if rank < most_patterns else _UNTOLD
        causes.setdefault(cause, []).extend(rows[pattern_of == index].tolist())
    order = sorted(causes, key=lambda cause: (cause == _UNTOLD, -len(causes[cause])))
    return {cause: sorted(causes[cause]) for cause in order}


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
    explained = list(by_cause(ontology, names, labels, rows, _MOST_PATTERNS).items())
    causes = [f"{table.place(broken)}: {cause}" for cause, broken in explained[:_MOST_REPORTED]]
    count = f"{len(rows):,} of {len(labels):,} rows ({len(rows) / len(labels):.1%}) violate the ontology"
    counts = any(is_checklist(ontology.expression(name).iri or "") for name in ontology.classes if " signs of " in name)
    if len(rows) / len(labels) >= (limit := _TOO_MANY_FOR_A_CHECKLIST if counts else TOO_MANY):
        problems += [
            *causes,
            f"{count}. From {limit:.0%} up, the ontology is probably wrong for this table. Correct it or "
            "the rows, or leave those cells blank.",
            *_alias_advice(ontology, names, labels, len(rows)),
        ]
    else:
        heading = f"{table.path}: {count}. They keep their labels, and `cadnn-xai inspect` lists them all."
        warn("\n- ".join([heading, *causes, *_alias_advice(ontology, names, labels, len(rows))]))
