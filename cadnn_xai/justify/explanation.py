"""The answer for one image, as data, JSON and text."""

from dataclasses import dataclass, field
from typing import Any

STATUSES = ("justified", "contradicted", "unsupported", "inconsistent", "undecided")
_MOST_SHOWN = 5


@dataclass(frozen=True)
class Justification:
    """A minimal set of observations and axioms that entails a conclusion.

    `belief` is the product of the observations' probabilities, with 1 - p for one observed to be absent.
    """

    observations: tuple[str, ...]
    axioms: tuple[str, ...]
    belief: float

    def to_dict(self) -> dict[str, Any]:
        return {"observations": list(self.observations), "axioms": list(self.axioms), "belief": self.belief}


@dataclass(frozen=True)
class Argument:
    """One line of English, for the shortest of the justifications that rest on the same observations."""

    text: str
    justification: Justification

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, **self.justification.to_dict()}


@dataclass(frozen=True)
class Change:
    """New values for some observations, and the probability that all of the new values are right."""

    observations: dict[str, bool]
    probability: float

    def to_dict(self) -> dict[str, Any]:
        return {"observations": self.observations, "probability": self.probability}

    def __str__(self) -> str:
        values = " and ".join(f"{name} {'true' if value else 'false'}" for name, value in self.observations.items())
        return f"{values} ({percent(self.probability)})" if self.probability else values


@dataclass(frozen=True)
class Explanation:
    """What the observations and the ontology say about a target. `docs/justification.md` describes each field.

    >>> import cadnn_xai as cx
    >>> explanation = cx.make_trains(1).ontology.justify("TypeA", {"WarTrain": 0.9, "LongTrain": 0.2})
    >>> print(explanation)
    TypeA: justified
      It is a war train (90%). So it is type A.
          TypeA EquivalentTo EmptyTrain or WarTrain
    >>> explanation.justifications[0].belief
    0.9
    """

    target: str
    status: str
    complete: bool
    observations: dict[str, bool]
    probabilities: dict[str, float]
    justifications: tuple[Justification, ...] = ()
    arguments: tuple[Argument, ...] = ()
    conflicts: tuple[tuple[str, ...], ...] = ()
    repair: Change | None = None
    repaired: "Explanation | None" = None
    changes: tuple[Change, ...] = ()
    changes_complete: bool = True
    classes: dict[str, float] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "status": self.status,
            "complete": self.complete,
            "observations": self.observations,
            "probabilities": self.probabilities,
            "justifications": [justification.to_dict() for justification in self.justifications],
            "arguments": [argument.to_dict() for argument in self.arguments],
            "conflicts": [list(conflict) for conflict in self.conflicts],
            "repair": self.repair and self.repair.to_dict(),
            "repaired": self.repaired and self.repaired.to_dict(),
            "changes": [change.to_dict() for change in self.changes],
            "changes_complete": self.changes_complete,
            "classes": self.classes,
        }

    def notes(self) -> list[str]:
        """Sentences on why there is no plain justification, and on what would give one."""
        lines = []
        if self.status == "contradicted":
            lines.append("The observations entail the opposite.")
        for conflict in self.conflicts[:_MOST_SHOWN]:
            stated = ", ".join(name if self.observations[name] else f"not {name}" for name in conflict)
            lines.append(f"The ontology forbids {'these together' if len(conflict) > 1 else 'this'}: {stated}.")
        if len(self.conflicts) > _MOST_SHOWN:
            lines.append(f"There are {len(self.conflicts) - _MOST_SHOWN} more conflicts.")
        if self.repair and self.repaired:
            lines.append(f"The most probable repair makes {self.repair}. Once repaired, it is {self.repaired.status}.")
        if self.status == "unsupported":
            lines.append("Neither it nor its opposite follows from the observations.")
            lines += [f"It would follow with {change}." for change in self.changes[:_MOST_SHOWN]]
            if not self.changes:
                lines.append(f"No {'' if self.changes_complete else 'small '}change to them would justify it.")
        if not self.complete:
            cut = "before any answer" if self.status == "undecided" else "before the list was complete"
            lines.append(f"The search reached its limit {cut}.")
        return lines

    def __str__(self) -> str:
        score = f" ({percent(self.classes[self.target])})" if self.target in self.classes else ""
        lines = [f"{self.target}{score}: {self.status}", *(f"  {note}" for note in self.notes())]
        mark, shown = ("(repaired) ", self.repaired) if self.repaired else ("", self)
        for argument in shown.arguments[:_MOST_SHOWN]:
            lines.append(f"  {mark}{argument.text}")
            lines += [f"      {axiom}" for axiom in argument.justification.axioms]
        if (rest := len(shown.justifications) - len(shown.arguments[:_MOST_SHOWN])) > 0:
            lines.append(f"  The JSON lists {rest} more justification{'s' if rest > 1 else ''}.")
        return "\n".join(lines)


def percent(probability: float) -> str:
    """Never rounded to certainty."""
    if 0 < probability < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= probability < 1 else f"{probability:.0%}"
