"""Which answers a person should look at. It needs only the scores, so an export's graph decides just as we do.

`xp` is NumPy, or the same functions for that graph.
"""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ...io.files import write_text
from ...observations import THRESHOLD
from ...scores import Schema
from ..engine.diagram_rows import DiagramRow
from ..outcomes import IMPOSSIBLE, Outcomes, or_zero

FILE = "review.json"
UNPROVED_CUT = 0.9
SELDOM = 0.1
_UNSURPRISING = 2  # in nats: what one image in seven shows
# Below these, a distance, a doubt or a surprise is too small to mean anything.
_SMALL_DISTANCE, _SMALL_DOUBT, _SMALL_SURPRISE = 0.25, 0.02, 0.1
_MOST_SELDOM = 3


@dataclass(frozen=True)
class ReviewRule:
    """An answer passes if it is justified and familiar, its confidence reaches `cut`, and it is no odder than `limit`.

    `rows` is the ontology's diagram, unless that is too large. `shares` has how often each class shows each concept,
    and a last row for images of no class. `has_distances` says that it reads `unfamiliarity`, and `basis` what else
    decided the answers that it was proved on.
    """

    rows: Sequence[DiagramRow] | None = None
    shares: Sequence[Sequence[float]] | None = None
    limit: float | None = None
    cut: float = UNPROVED_CUT
    has_distances: bool = False
    basis: dict[str, Any] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        write_text(folder / FILE, json.dumps(asdict(self), separators=(",", ":")))

    @classmethod
    def read(cls, folder: Path) -> Self:
        saved = json.loads((folder / FILE).read_bytes())
        return cls(**saved | {"rows": saved["rows"] and [DiagramRow(*row) for row in saved["rows"]]})


class Signs(NamedTuple):
    """(N,) each. `strength` is the least belief in the best reason, and is 0 for a class that does not follow."""

    of_class: Any
    strength: Any
    surprise: Any
    distance: Any

    @property
    def confidence(self) -> Any:
        return self.of_class * self.strength

    @property
    def oddness(self) -> Any:
        """An image of an unknown class is seldom far out in any one way, but is somewhat so in all three."""
        doubt = 1 - self.confidence
        return (self.distance + _SMALL_DISTANCE) * (doubt + _SMALL_DOUBT) * (self.surprise + _SMALL_SURPRISE)


def _number(truths: Any, xp: Any) -> Any:
    return xp.asarray(truths, xp.float64)


class Reviewer:
    """A rule, with the names that it is about. A reason's strength owes nothing to the concepts in `doubted`."""

    def __init__(self, rule: ReviewRule, schema: Schema, doubted: Collection[str]) -> None:
        self.rule, self._schema = rule, schema
        self._outcomes = Outcomes(rule.rows or (), schema)
        self._sound = np.array([name not in doubted for name in schema.concepts], float)
        shape = len(schema.classes) + 1, len(schema.concepts)
        self._shares = np.full(shape, 0.5) if rule.shares is None else np.array(rule.shares, float)
        sides = self._shares, 1 - self._shares
        self._if_present, self._if_absent = (np.maximum(-np.log(side) - _UNSURPRISING, 0) for side in sides)

    def _predicted(self, opinions: Any, xp: Any) -> Any:
        """`Schema.predicted` as (N, K) numbers. Classes that tie are all taken, which leaves little confidence."""
        thresholds = np.array([self._schema.thresholds[name] for name in self._schema.classes])
        chances = opinions[:, 0] if self._schema.exclusive else opinions[:, :, 1]
        reached = 1 - _number(chances < thresholds, xp)
        if not self._schema.exclusive:
            return reached
        ranks = chances + (4 * reached - 2) * (thresholds != THRESHOLD).astype(float)
        return _number(ranks == xp.max(ranks, 1, keepdims=True), xp)

    def _strength(self, concepts: Any, rivals: Any, xp: Any) -> Any:
        """To allow a rival, the concepts must depart from a score of at least this. So those scores make a reason."""

        def best_rival(worths: Any) -> Any:
            return xp.max(xp.max(worths + (1 - rivals) * IMPOSSIBLE, 2), 1)

        false, true = (or_zero(side * self._sound, xp) for side in (-concepts, concepts - 1))
        strength = xp.minimum(-best_rival(self._outcomes.best(false, true, xp.minimum, xp)), 1)
        follows = best_rival(self._outcomes.shortfalls(self._outcomes.log_odds(concepts, xp), xp)) < 0
        return strength * _number(follows, xp)

    def signs(self, classes: Any, concepts: Any, unfamiliarity: Any, xp: Any = np) -> Signs:
        """`strength` is None without a diagram."""
        opinions, concepts = self._outcomes.opinions(classes, xp), xp.asarray(concepts, xp.float64)
        predicted = self._predicted(opinions, xp)
        none = 1 - xp.max(predicted, 1, keepdims=True)
        if self._schema.exclusive:
            chosen, rivals = predicted[:, None], (1 - predicted)[:, None]
        else:  # each class that holds is explained or, if none does, the absence of all
            chosen, rivals = xp.stack([1 - predicted, predicted], 2), xp.stack([predicted, none + 0 * predicted], 2)
        of_class = xp.exp(xp.sum(xp.sum(chosen * xp.log(xp.maximum(opinions, 1e-300)), 2), 1))
        kinds = xp.concatenate([predicted, none], 1)
        kinds = kinds / xp.sum(kinds, 1, keepdims=True)
        surprises = concepts * (kinds @ self._if_present) + (1 - concepts) * (kinds @ self._if_absent)
        strength = self._strength(concepts, rivals, xp) if self.rule.rows else None
        distance = 0 * of_class if unfamiliarity is None else xp.asarray(unfamiliarity, xp.float64)
        return Signs(of_class, strength, xp.sum(or_zero(surprises, xp), 1), distance)

    def faults(self, signs: Signs) -> tuple[Any, Any, Any]:
        """Where an answer is unfamiliar, where it is uncertain, and where it is odd."""
        limit = math.inf if self.rule.limit is None else self.rule.limit
        return signs.distance > 1, signs.confidence < self.rule.cut, signs.oddness > limit

    def needed(self, classes: Any, concepts: Any, unfamiliarity: Any, xp: Any = np) -> Any:
        """(N,) booleans: where `review` has a cause. The rule must have its diagram."""
        first, second, third = (_number(f, xp) for f in self.faults(self.signs(classes, concepts, unfamiliarity, xp)))
        return first + second + third > 0

    def seldom(self, kind: int, concepts: np.ndarray, overruled: Collection[str]) -> list[tuple[str, bool, float]]:
        """What one image shows that this class seldom does, with the share of the class that does. -1 is no class."""
        holds = concepts >= THRESHOLD
        shares = np.where(holds, self._shares[kind], 1 - self._shares[kind])
        is_read = ~np.isnan(concepts) & ~np.isin(self._schema.concepts, list(overruled))
        columns = np.flatnonzero((shares < SELDOM) & is_read)
        for group in self._schema.group_columns:  # that it is not pink adds nothing to its being red
            if holds[list(group)].any():
                columns = columns[holds[columns] | ~np.isin(columns, group)]
        rarest = sorted(columns, key=lambda column: (not holds[column], shares[column]))[:_MOST_SELDOM]
        return [(self._schema.concepts[column], bool(holds[column]), float(shares[column])) for column in rarest]
