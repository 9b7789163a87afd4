"""A name as a clause about the image, where "it is a ..." would be wrong: "it has a red border", "it swims".

Like `words`, this goes by lists of common words. An ontology's own wording for a class always wins over it.
"""

import re
from collections.abc import Collection

from .words import (
    denied,
    head_word,
    is_adjective,
    is_plural,
    is_quality,
    plural,
    starts_with_count,
    with_article,
    words,
)


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What a thing has on it or in it. Words that as often name a whole pictured thing, such as "leaf", are left out.
_PARTS = _listed(
    """border edge rim margin outline face centre center background stripe spot dot patch ring marking streak blotch
    speckle halo shadow head neck tail wing leg foot hand arm paw pad hoof claw flipper fin horn antler tusk tooth fang
    beak bill crest mane whisker ear eye nose snout skin fur hair feather plumage muscle beard moustache mustache stem
    stalk thorn vein hole crack scratch dent bruise scab scar stain rust mould mold lesion nodule calcification
    thickening swelling effusion oedema edema haemorrhage hemorrhage fracture granule vacuole nucleus nucleolus
    cytoplasm chromatin wheel handle lid roof strap sleeve collar hood pocket zip heel lace"""
)
_MARKINGS = _listed("symbol icon pictogram logo emblem arrow mark number digit letter lettering line curve zigzag")
_ASPECTS = _listed("colour color hue shade tone shape size length width height texture pattern density ratio")
_SHAPES = _listed("circle triangle square rectangle diamond pentagon hexagon octagon star cone cylinder sphere ellipse")
_DOERS = _listed("hunter forager grazer scavenger skimmer stalker predator carnivore herbivore omnivore")
_HABITS = _listed("fly hop swim walk crawl climb dive graze hunt hibernate migrate")
_COMMANDS = _listed("no keep turn give go stop yield do end")
_SELDOM_SINGLE = _listed("granule vacuole stripe spot dot speckle feather calcification")
_CONDITION = re.compile(r"(itis|[oa]sis|oma|megaly|pathy)$")
_VERDICT = re.compile(
    r"(benign|malignant|healthy|normal|good|bad|high|low|edible|diseased|infected|affected|faulty|passed|failed"
    r"|accepted|rejected|confirmed|cancerous|dangerous|poisonous|pathological|neoplastic)$"
)
_PAIRED = _listed("leg ear eye wing")
_NONE = re.compile(r"none|nil|nothing", re.IGNORECASE)
_VALUE = re.compile(r"(?:has[_ ](?=[^:]+::))?([^:]+?)(?:::|: )(.+)", re.IGNORECASE)
_HEADINGS_OF_NO_MEANING = _listed("class label category target name type kind y")


def _is_among(phrase: str, nouns: frozenset[str]) -> bool:
    last = head_word(phrase)
    return last in nouns or any(last == plural(noun) for noun in nouns if noun[0] == last[:1])


def _part(phrase: str) -> str | None:
    """The phrase, if it names a part. A heading such as "longneck" is taken apart."""
    if _is_among(phrase, _PARTS) or phrase.endswith("teeth"):
        return phrase
    halves = ((phrase[:cut], phrase[cut:]) for cut in range(3, len(phrase) - 2) if " " not in phrase)
    return next(
        (f"{one} {two}{'s' * (two in _PAIRED)}" for one, two in halves if two in _PARTS and is_adjective(one)), None
    )


def _habit(name: str) -> str | None:
    stem = re.sub(r"ies$", "y", name).removesuffix("s")
    return f"it {plural(stem)}" if stem in _HABITS and name != "fly" else None


def _is_plainly_a_kind(name: str) -> bool:
    """Whether "it is ..." fits the name wherever it stands."""
    return is_adjective(name) or _is_among(name, _SHAPES) or head_word(name) in _DOERS


def stated_verb(name: str) -> str | None:
    """Yes-or-no columns are often headed "has ..." or "is ..."."""
    verb, _, rest = name.partition(" ")
    return f"it {verb} {with_article(rest)}" if verb in ("has", "is") and rest else None


def part_or_habit(name: str) -> str | None:
    return f"it has {with_article(part)}" if (part := _part(name)) else _habit(name)


def any_attribute(name: str) -> str:
    """For a name that is known to be an attribute's. Whether an animal is a fish or eats fish, no rule can tell."""
    if clause := stated_verb(name) or part_or_habit(name):
        return clause
    if _is_plainly_a_kind(name):
        return f"it is {with_article(name)}"
    if _CONDITION.search(name):
        return f"it has {name}"
    return f"it has {with_article(name)}" if is_quality(name) else f"it has the attribute '{name}'"


def are_markings(names: Collection[str]) -> bool:
    """Whether these alternatives are drawn on the thing. Among arrows and numbers, a deer is a picture of one."""
    marked = sum(_is_among(name, _MARKINGS) or name.split(" ")[0] in _MARKINGS for name in names)
    return marked > 1 and 3 * marked >= len(names)


def marking(name: str) -> str:
    return f"it shows {f'the {name}' if re.fullmatch(r'(number|digit|letter) [^ ]+', name) else with_article(name)}"


def are_titles(names: Collection[str]) -> bool:
    """Whether these classes go by titles such as "keep right", which take no article."""
    return 5 * sum(" " in name and name.split(" ")[0] in _COMMANDS for name in names) >= max(len(names), 1)


def titled(name: str, heading: str) -> str:
    kind = words(heading)
    return (
        f"it is in the class '{name}'" if head_word(kind) in _HEADINGS_OF_NO_MEANING else f"it is the {kind} '{name}'"
    )


def _lacking(heading: str) -> str:
    """What has no type, shape or size is not there. What has no pattern or colour may well be."""
    part, _, aspect = heading.rpartition(" ")
    if part and aspect in ("type", "kind", "shape", "size"):
        heading = part
    return f"it has no {plural(heading) if head_word(heading) in _SELDOM_SINGLE else heading}"


def _of_a_value(heading: str, value: str) -> str:
    if value.lower() in ("yes", "no"):
        clause = f"it has {heading}" if is_plural(heading) else any_attribute(heading)
        return clause if value.lower() == "yes" else negated(clause)
    if _NONE.fullmatch(value):
        return _lacking(heading)
    if value.lower().startswith("not ") or ": " in value:
        value = f"'{value}'"
    elif value.endswith("ly") and not is_adjective(value) and is_adjective(value[:-2]):
        value = value[:-2]
    elif head_word(heading) in _ASPECTS and is_adjective((spaced := value.replace("-", " ")).split(" ")[0]):
        if _is_among(spaced, _PARTS) and (" " not in heading or heading.split(" ")[0] in spaced):
            return f"it has {with_article(spaced)}"
    elif heading in ("symbol", "icon", "pictogram") and value != "blank":
        return marking(value)
    if is_plural(heading):
        describes = is_adjective(value) or re.match(r"(in|on|at) |\d|\w+(al|ing)$", value)
        return f"its {heading} {'are' if describes else 'include'} {value}"
    is_a_shape = head_word(heading) == "shape" and _is_among(value, _SHAPES) and value != "square"
    return f"its {heading} is {with_article(value) if is_a_shape else value}"


def column_value(label: str) -> str | None:
    """For `heading: value`, as a table's values are named, or `has_heading::value`."""
    if not (parts := _VALUE.fullmatch(label)):
        return None
    heading, value = words(parts[1].strip().replace(" ", "_")), " ".join(parts[2].replace("_", " ").split())
    return _of_a_value(heading, value) if heading and value else None


def describes_looks(name: str) -> bool:
    """Whether a heading or a value plainly speaks of what can be seen: a part, a colour, a shape or a marking."""
    phrase = re.sub(r"^(has|is) ", "", words(name.partition("::")[0].replace(" ", "_")).lower())
    if is_adjective(phrase):
        return not _VERDICT.search(phrase)
    return bool(_part(phrase)) or _is_among(phrase, _ASPECTS | _MARKINGS - {"number"} | _SHAPES)


def as_clause(wording: str) -> str:
    """An ontology's own wording, however it was typed, as a clause that starts with "it" or "its"."""
    text = wording.removesuffix(".")
    lowered = text[:1].lower() + text[1:]
    if lowered.startswith(("it ", "its ")):
        return lowered
    return f"it {lowered}" if re.match(r"[a-z]+s (?!are |is |have )", f"{lowered} ") else f"it is true that {text}"


def negated(clause: str) -> str:
    if parts := re.fullmatch(r"(it is|its .+? (?:is|are)) (not )?(.+)", clause):
        return f"{parts[1]} {'' if parts[2] else 'not '}{parts[3]}"
    if parts := re.fullmatch(r"(its .+?) include (.+)", clause):
        return f"{parts[1]} do not include {parts[2]}"
    if parts := re.fullmatch(r"it has (no |an? )?(.+)", clause):
        if parts[1] == "no ":
            return f"it has {with_article(parts[2])}"
        takes_no = not (parts[2].startswith("the ") or starts_with_count(parts[2]) or is_quality(parts[2]))
        return f"it has no {parts[2]}" if takes_no else f"it does not have {clause.removeprefix('it has ')}"
    if clause.startswith("it ") and not re.match(r"it (does|was) ", clause) and (denial := denied(clause[3:])):
        return f"it {denial}"
    return f"it is not true that {clause}"
