"""The one wording of `trust` and `findings`, for the page and the terminal alike."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..audit.findings import NOTE, Finding, few, with_interval

_MOST_ALIKE = 3
# As the whole answer, and as the part of it that is about some of several methods.
_ANSWERS = {
    "yes": ("Yes, as far as these tests go.", "Yes for {}, as far as these tests go."),
    "in part": ("In part. No test refutes them, but some doubts remain.", "In part for {}."),
    "look first": ("Not before you have looked at what was found.", "For {}, first look at what was found."),
    "no": ("No, not as they stand.", "No for {}."),
}
QUESTION = "Can these explanations be trusted?"
PLAIN_QUESTION = "Can this model be trusted?"
_OF_A_MODEL = {"in part": "In part. No test refutes it, but some doubts remain.", "no": "No, not as it stands."}
NEXT_STEP = (
    "To learn why it decides as it does, run `cadnn-xai discover` on the same model and data. It shows the patterns "
    "that the model goes by, for you to name, and chooses 20 images to label."
)


def answer(trust: Mapping[str, str], is_plain: bool = False) -> str:
    """From each method's `trust`."""
    methods = {level: [name for name in trust if trust[name] == level] for level in _ANSWERS if level in trust.values()}
    if len(methods) == 1:
        (level,) = methods
        return _OF_A_MODEL[level] if is_plain and level in _OF_A_MODEL else _ANSWERS[level][0]
    return " ".join(_ANSWERS[level][1].format(few(names, 5)) for level, names in methods.items())


def other_seeds(audits: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[str]:
    """The answer is for the first seed, whose explainers are saved. This tells where the others differ."""
    by_seed = {name: [audit["trust"] for audit in runs] for name, runs in audits.items()}
    return [
        f"Seed by seed, the answer for {name} is: {', '.join(trust)}."
        for name, trust in by_seed.items()
        if len(set(trust)) > 1
    ]


def likeness(finding: Finding) -> tuple[str, ...]:
    """The same for findings that are told together, such as one fault in several concepts."""
    return finding["kind"], finding["level"], finding["remedy"]


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    groups, lines = defaultdict(list), []
    for finding in findings:
        groups[likeness(finding)].append(finding)
    for alike in groups.values():
        lines += [f"- {finding['level']}: {finding['text']}" for finding in alike[:_MOST_ALIKE]]
        if hidden := alike[_MOST_ALIKE:]:
            lines.append(f"  And {len(hidden)} more like these, which --json lists.")
        lines.append(f"  {alike[0]['remedy']}")
    return lines


def answer_lines(audit: Mapping[str, Any]) -> list[str]:
    """For one audit, or for the evidence that an explainer kept of it."""
    return [f"{QUESTION} {answer({'': audit['trust']})}", *finding_lines(audit["findings"])]


def compared_lines(audits: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[str]:
    """The answer, and each method's faults without its notes. A fault that they all have is told once."""
    lines = [f"{QUESTION} {answer({name: runs[0]['trust'] for name, runs in audits.items()})}", *other_seeds(audits)]
    faults = {
        name: {(*likeness(one), one["text"]): one for one in runs[0]["findings"] if one["level"] != NOTE}
        for name, runs in audits.items()
    }
    shared = {key: one for key, one in next(iter(faults.values())).items() if all(key in of for of in faults.values())}
    own = {name: [one for key, one in found.items() if key not in shared] for name, found in faults.items()}
    for title, findings in {"Every method": list(shared.values()), **own}.items():
        lines += ["", title, *finding_lines(findings)] if findings else []
    return lines


def check_lines(result: Mapping[str, Any]) -> list[str]:
    lines = [f"{PLAIN_QUESTION} {answer({'': result['trust']}, True)}", *finding_lines(result["findings"]), ""]
    if accuracy := result["class_accuracy"]:
        lines.append(f"The class is right for {with_interval(accuracy)} of {result['images']:,} images.")
    first = "Deal with what is serious first, or explanations would hide it. " * (result["trust"] == "no")
    return [*lines, f"Next: {first}{NEXT_STEP}"]
