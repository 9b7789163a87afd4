"""The answer for one image, as data, JSON and text."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Self

from ...errors import listing
from ...manifest import Evidence, FollowTest, Promise
from .evidence import IGNORES, UNTESTED, caveat
from .promise import all_clear

if TYPE_CHECKING:
    from ...places import PlaceMap

STATUSES = ("justified", "contradicted", "unsupported", "inconsistent", "undecided")
CAUSES = NOT_JUSTIFIED, UNFAMILIAR, UNUSUAL, DOUBTED, UNCERTAIN = (
    "not justified",
    "unfamiliar",
    "unusual",
    "doubted",
    "uncertain",
)
_MOST_SHOWN, _MOST_EXTRA_CITED = 5, 8
_SIDES = ("absent", "present")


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
    """One line of English, for the shortest of the justifications that rest on the same observations.

    `excerpts` are its axioms, with each long one cut down to the part that is used. `steps` has a clause for each
    thing that it concludes on the way to its target.
    """

    text: str
    justification: Justification
    excerpts: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()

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
class Contrast:
    """Why the image is not in the class `rival`. `justification` is None if nothing that was read rules it out."""

    rival: str
    text: str
    justification: Justification | None

    def to_dict(self) -> dict[str, Any]:
        reason = (
            self.justification.to_dict() if self.justification else dict.fromkeys(("observations", "axioms", "belief"))
        )
        return {"rival": self.rival, "text": self.text, **reason}

    def __str__(self) -> str:
        return f"Why not {self.rival}? {self.text}"


@dataclass(frozen=True)
class Rarity:
    """A concept's value that only this `share` of the predicted class's training images have. `text` states it."""

    concept: str
    holds: bool
    share: float
    text: str


@dataclass(frozen=True)
class Explanation:
    """What the observations and the ontology say about a target. `docs/json.md` describes each field.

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
    overruled: tuple[str, ...] = ()
    support: float | None = None
    support_exact: bool | None = None
    unfamiliar: bool | None = None
    assumed: str | None = None
    why_not: Contrast | None = None
    cut_short: bool = False
    cause: str | None = None
    decided_by: str | None = None
    evidence: Evidence | None = None
    follow_test: FollowTest | None = None
    also: "tuple[Explanation, ...]" = ()
    not_seen: tuple[str, ...] = ()
    maps: "dict[str, PlaceMap]" = field(default_factory=dict, compare=False, repr=False)
    concerns: tuple[str, ...] = ()
    confidence: float | None = None
    unusual: tuple[Rarity, ...] = ()
    promise: Promise | None = None
    given: tuple[str, ...] = ()
    thresholds: tuple[tuple[str, float], ...] = ()

    @property
    def review(self) -> list[str]:
        """The causes for a person to look at this answer. `promise` says what it means that there are none."""
        is_justified = self.status == "justified" and all(other.status == "justified" for other in self.also)
        return [*[NOT_JUSTIFIED] * (not is_justified), *self.concerns]

    @property
    def first_cited(self) -> tuple[str, ...]:
        return self.justifications[0].observations if self.justifications else ()

    def belief_in(self, concept: str) -> float:
        """That it is as it was read."""
        return self.probabilities[concept] if self.observations[concept] else 1 - self.probabilities[concept]

    @property
    def ask(self) -> str | None:
        """For an answer under review, the concept whose true value would help most: the weakest that it turns on."""
        if not self.review or not self.classes:
            return None
        changes = [change for part in (self, *self.also) for change in filter(None, (part.repair, *part.changes[:1]))]
        turning = [name for change in changes for name in change.observations]
        turning += [name for part in (self, *self.also) for name in part.first_cited]
        turning += [rarity.concept for rarity in self.unusual]
        settled = {*self.given, *(self.evidence["refuted"] if self.evidence else ())}
        for names in (turning, self.observations):
            if names := [name for name in names if name not in settled]:
                return min(names, key=lambda name: self.belief_in(name) if name in self.observations else 0.5)
        return None

    def _with(self, **changes: Any) -> Self:
        """As `dataclasses.replace`, which would take a fifth of the time of an answer."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "status": self.status,
            "review": self.review,
            "promise": self.promise,
            "confidence": self.confidence,
            "unusual": list(map(asdict, self.unusual)),
            "ask": self.ask,
            "given": list(self.given),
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
            "overruled": list(self.overruled),
            "support": self.support,
            "support_exact": self.support_exact,
            "unfamiliar": self.unfamiliar,
            "assumed": self.assumed,
            "decided_by": self.decided_by,
            "why_not": self.why_not and self.why_not.to_dict(),
            "cut_short": self.cut_short,
            "cause": self.cause,
            "evidence": self.evidence,
            "follow_test": self.follow_test,
            "also": [other.to_dict() for other in self.also],
            "not_seen": list(self.not_seen),
            "places": self.places(),
        }

    def places(self) -> dict[str, list[float]]:
        """Where each concept that it cites was read: x and y, as shares of the image's sides."""
        if not self.maps:
            return {}
        answers = [answer.repaired or answer for answer in (self, *self.also)]
        reasons = [argument.justification for answer in answers for argument in answer.arguments]
        reasons += [self.why_not.justification] if self.why_not and self.why_not.justification else []
        cited = dict.fromkeys(name for reason in reasons for name in reason.observations)
        return {name: list(self.maps[name].peak) for name in cited if name in self.maps}

    def notes(self) -> list[str]:
        """Sentences on what to doubt, on why there is no plain justification, and on what would give one."""
        lines = []
        forbids = "With exactly one class assumed, the ontology" if self.assumed else "The ontology"
        if self.unfamiliar:
            lines.append("This image is unlike the training images, so its concepts may be misread.")
        if self.unusual:
            shown = [f"{rarity.text} ({percent(rarity.share, scored=True)} of its images)" for rarity in self.unusual]
            lines.append(f"Seldom so for {self.target}: {'; '.join(shown)}.")
        elif UNUSUAL in self.concerns:
            lines.append("It is further from the training images, or less typical of its class, than most.")
        if UNCERTAIN in self.concerns and self.confidence is not None:
            lines.append(f"The class and its best reason are together {percent(self.confidence, scored=True)} sure.")
        if DOUBTED in self.concerns:
            lines.append("Every reason cites a concept that a test has put in doubt.")
        lines += [f"{name} is predicted from a score of {score:.1%}." for name, score in self.thresholds]
        if self.given:
            lines.append(f"Given, and not read from the image: {listing(self.given)}.")
        if self.not_seen:
            lines.append(f"Not seen, and so not cited: {listing(self.not_seen)}.")
        if self.overruled:
            read = [
                f"{name} ({percent(self.probabilities[name], scored=bool(self.classes))}) "
                f"is taken as {_SIDES[self.observations[name]]}"
                for name in self.overruled
            ]
            lines.append(f"Overruled by the joint reading: {listing(read)}.")
        if self.status == "contradicted":
            lines.append("The observations entail the opposite.")
        for conflict in self.conflicts[:_MOST_SHOWN]:
            stated = ", ".join(name if self.observations[name] else f"not {name}" for name in conflict)
            lines.append(f"{forbids} forbids {'these together' if len(conflict) > 1 else 'this'}: {stated}.")
        if len(self.conflicts) > _MOST_SHOWN:
            lines.append(f"There are {len(self.conflicts) - _MOST_SHOWN} more conflicts.")
        if self.repair and self.repaired:
            lines.append(f"The most probable repair makes {self.repair}. Once repaired, it is {self.repaired.status}.")
        if self.status == "unsupported":
            lines.append("Neither it nor its opposite follows from the observations.")
            lines += [f"It would follow with {change}." for change in self.changes[:_MOST_SHOWN]]
            if not self.changes:
                lines.append(f"No {'' if self.changes_complete else 'small '}change to them would justify it.")
        if self.decided_by == "classifier":
            lines.append("The concepts leave the class open, so the classifier decided it.")
        if self.cause:
            lines.append(self.cause)
        elif self.cut_short:
            cut = "before any answer" if self.status == "undecided" else "before the list was complete"
            lines.append(f"The search reached its limit {cut}.")
        return lines

    def caveat(self) -> str | None:
        """Whether the reasons for a network's prediction are known to be its cause."""
        if not self.evidence:
            return None
        rate = self.evidence["follow_rate"]
        gives_reasons = any((answer.repaired or answer).status == "justified" for answer in (self, *self.also))
        if rate is None:
            return UNTESTED if gives_reasons else None
        return caveat(rate, self.follow_test) if gives_reasons or rate < IGNORES else None

    def verdict(self) -> str:
        """The status, with the support if it is known."""
        if self.support is None or not (self.support_exact or self.support >= 0.01):
            return self.status
        if self.support_exact:
            return f"{self.status}, with support {percent(self.support, scored=bool(self.classes))}"
        return f"{self.status}, with support of at least {min(int(100 * self.support), 99)}%"

    def lead(self) -> str:
        """What comes before anything else that is said of a network's answer."""
        return f"Review: {', '.join(self.review)}" if self.review else all_clear(self.promise)

    def __str__(self) -> str:
        if not self.classes:
            return self._text()
        if self.ask:
            last = [f"  Ask whether this holds, and give the answer with --intervene: {self.ask}."]
        else:
            last = [f"  {self.promise['text']}"] if self.promise and not self.review else []
        return "\n".join([f"{self.lead()}. {self._text()}", *last])

    def headline(self) -> str:
        score = f" ({percent(self.classes[self.target], scored=True)})" if self.target in self.classes else ""
        return f"{self.target}{score}: {self.verdict()}"

    def _text(self) -> str:
        lines = [self.headline(), *(f"  {note}" for note in self.notes())]
        mark, shown = ("(repaired) ", self.repaired) if self.repaired else ("", self)
        # A network's next best reason may rule out forty classes one by one, which nobody would read.
        longest = len(shown.first_cited) + _MOST_EXTRA_CITED if self.classes else len(self.observations)
        told = [argument for argument in shown.arguments if len(argument.justification.observations) <= longest]
        for argument in told[:_MOST_SHOWN]:
            lines.append(f"  {mark}{argument.text}")
            axioms = argument.excerpts or argument.justification.axioms
            long = self.assumed and len(axioms) > _MOST_SHOWN  # ruling out the other classes takes one or more each
            lines += [f"      {axiom}" for axiom in ([f"{len(axioms)} axioms, listed in the JSON"] if long else axioms)]
        if shown.arguments and not (shown.complete or self.cut_short):
            lines.append("  There are more justifications than these.")
        elif (rest := len(shown.justifications) - len(told[:_MOST_SHOWN])) > 0:
            lines.append(f"  The JSON lists {rest} more justification{'s' if rest > 1 else ''}.")
        lines += [f"  {self.why_not}"] if self.why_not else []
        lines += [f"Also {other._text()}" for other in self.also]
        return "\n".join([*lines, *(f"  {line}" for line in [self.caveat()] if line)])


def percent(probability: float, scored: bool = False) -> str:
    """Never rounded to certainty. A network's score is never certain, even where it has saturated."""
    if probability in (0, 1) and not scored:
        return f"{probability:.0%}"
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"
