"""Which built-in edits does the network ignore, and which break it? One that ignores colour cannot be using it."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ...data.edits.pictures import OF_COLOUR
from ...explainer.responses import CANNOT_TELL
from ..edit_effects import edit_effects
from ..findings import DOUBT, NOTE, SERIOUS, Finding, few, finding
from ..results import EditEffect
from ..subject import Outcome, Subject

_COLOUR = re.compile(r"\b(colou?r(ed)?|hue|red|green|blue|yellow|orange|purple|violet|pink|brown)\b")
_IGNORES_COLOUR = "The network ignores colour: the class stays when a picture is made grey or its colours are reversed."
_KEEP_COLOUR = "If colour should matter, train it again, and check that its preprocessing keeps colour."


def _names_a_colour(name: str) -> bool:
    return bool(_COLOUR.search(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()))


def _colour(edits: Mapping[str, EditEffect], concepts: Sequence[str]) -> Iterator[Finding]:
    verdicts = {edits[name]["verdict"] for name in OF_COLOUR if name in edits}
    if not verdicts or not verdicts <= {"ignores", CANNOT_TELL}:
        return
    coloured, changed = list(filter(_names_a_colour, concepts)), edits["grey"]["changed"]
    for name in coloured:
        if CANNOT_TELL in verdicts:
            text = f"These images cannot tell whether the network uses colour, though reasons may cite {name}."
            yield finding("colour", DOUBT, text, "Audit on more images.", changed, concept=name)
        else:
            text = f"{_IGNORES_COLOUR} So reasons that cite {name} are not its reasons."
            yield finding("colour", SERIOUS, text, _KEEP_COLOUR, changed, concept=name)
    if not coloured and CANNOT_TELL not in verdicts:
        yield finding("colour", NOTE, _IGNORES_COLOUR, _KEEP_COLOUR, changed)


def judge_edits(edits: Mapping[str, EditEffect], concepts: Sequence[str]) -> Iterator[Finding]:
    yield from _colour(edits, concepts)
    if breaking := [name for name, edit in edits.items() if edit["verdict"] == "breaks"]:
        remedy = "If your pictures can differ like this and keep their class, train with such pictures."
        yield finding("breaks", NOTE, f"These edits often change the class: {few(breaking, len(edits))}.", remedy)
    if ignored := [name for name, edit in edits.items() if edit["verdict"] == "ignores"]:
        text = f"These edits hardly ever change the class: {few(ignored, len(edits))}."
        yield finding("ignores", NOTE, text, "Do not expect the class to rest on what one of them takes away.")


def check_edits(subject: Subject) -> Outcome:
    edits = edit_effects(subject.explainer, subject.test, subject.seed)
    return Outcome({"edits": edits}, judge_edits(edits, subject.explainer.concepts))
