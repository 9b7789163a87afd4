"""Do a class's pictures differ from the others all over, as those of another source do? Does the network act on it?"""

from ..findings import MORE_IMAGES, SERIOUS, Finding, as_percent, few, finding, not_run
from ..results import EditStep, Suspect
from ..shortcuts.searched import effects
from ..spread.edits import is_swap
from ..spread.search import FEWEST_IN_A_CLASS
from ..subject import Outcome, Subject
from .patches import files_of

_REPAIR = (
    "Unless that is a real sign of the class, the network will fail on pictures from another source. Take every class "
    "from every source, or repair the network with `cadnn-xai shortcuts`."
)
_MIX = "A network that is trained anew may learn it. Take every class from every source."


def _changes(add: list[EditStep], remove: list[EditStep]) -> tuple[str, str]:
    return (
        "Given its backgrounds" if is_swap(add) else "Edited to match",
        "Given other backgrounds" if is_swap(remove) else "With the difference undone",
    )


def judge_spread(suspect: Suspect) -> Finding:
    spread, name = suspect["spread"], suspect["class"]
    assert spread
    difference = (
        f"pictures of {name} are {suspect['cause']}, and their background alone gives the class away "
        f"(AUC {spread['giveaway']['value']:.2f})."
    )
    if suspect["kind"] == "giveaway":
        text = f"The {difference} Adding that difference and removing it did not clearly move the network."
        return finding(
            "giveaway", suspect["level"], text, _MIX, spread["giveaway"], of_class=name, images=files_of(suspect)
        )
    (adding, removing), (added, removed) = effects(suspect), _changes(spread["add"], spread["remove"])
    outcomes = [
        (removing, f"{removed}, {{}} of them lose their class."),
        (adding, f"{added}, {{}} of other pictures turn into that class."),
    ]
    told = [
        outcome.format(as_percent(effect.moved)) for effect, outcome in outcomes if effect.moved and effect.is_clear
    ]
    if spread["fills_picture"]:
        told.append("These pictures have no distinct object and background, so this may be a real sign of the class.")
    takes = "takes" if suspect["level"] == SERIOUS else "may take"
    text = f"The network {takes} a shortcut: {difference} {' '.join(told)}"
    measure = max(removing, adding, key=lambda effect: effect.excess).moved
    return finding("spread", suspect["level"], text, _REPAIR, measure, of_class=name, images=files_of(suspect))


def check_spread(subject: Subject) -> Outcome:
    suspects = [suspect for suspect in subject.suspects if suspect["kind"] != "patch"]
    findings = list(map(judge_spread, suspects))
    counts = zip(subject.explainer.classes, (subject.scored.class_labels == 1).sum(axis=0), strict=True)
    if rare := [name for name, count in counts if count < FEWEST_IN_A_CLASS]:
        lack = f"The scored images of {few(rare)} are too few to show a shortcut that is spread over the picture."
        findings.append(not_run(lack, MORE_IMAGES))
    return Outcome({"spread": suspects}, findings)
