"""Names as English words: which are adjectives, which take an article, and how a relation reads as a verb.

Ontologies do not say, so this goes by a name's last word and by its ending.
"""

import re

_ADJECTIVES = frozenset(
    """red orange yellow green blue purple violet pink brown black white grey gray cyan magenta beige maroon dark light
    pale bright big small large little tall short long wide narrow broad deep shallow thick thin high low huge tiny
    round flat oval straight bent sharp blunt smooth rough hard soft firm wet dry moist hot cold warm cool fast slow
    strong weak heavy dense sparse coarse fine clear opaque lean fat young old new ripe raw fresh rotten broken swollen
    sunken shrunken open full empty hollow solid whole upright erect wild tame fierce smart timid dead alive mature
    immature male fertile sterile mobile motile immotile fragile sessile ductile contractile juvenile absent present
    concave convex acute obtuse oblong oblique opposite alternate simple diffuse rigid flaccid turgid viscid good bad
    furry hairy smelly shiny glossy spiny waxy woody fleshy leafy woolly scaly sticky silky wavy curly bumpy spotty
    dirty dusty rusty healthy edible visible invisible normal abnormal transparent translucent fluorescent dormant
    solitary sedentary rudimentary anterior posterior superior inferior benign malignant blank plain loose tough
    coastal smiling""".split()  # noqa: SIM905
)
_ADJECTIVE_ENDING = re.compile(
    r"(ular|[^nm]eral|ous|ful|less|\w{2}[^e]ed|\w{3}(ic|ical|ible|able|ish|oid|oidal|form|like|ional|dal|rsal|urnal)"
    r"|(act|sit|at|ress|ess)ive|(ov|ce?ol|cord|cul|ul|nn|ob|cle|ng|nt|tt|ri|il)ate|shaped|linear|planar|polar|nuclear)$"
)
# Nouns that end as adjectives do.
_NOUNS = re.compile(
    r"(vegetable|table|cable|fish|dish|radish|sandal|\bpedal|medal|fabric|mosaic|plastic|clinic|tunic|platform|uniform"
    r"|steroid|rhizoid|thylakoid|organoid|nucleoid|alkaloid|substrate|plate|palate|chocolate|derivative|characteristic"
    r"|mineral|numeral|mandible|convertible|hundred|speed)$"
)
_UNCOUNTED = re.compile(
    r"([^suai](?<!cero)s|wear|ware|clothing|equipment|furniture|luggage|food|blood|lymph|plasma|cytoplasm|chromatin|tissue|marrow"
    r"|\bskin|\bfur|\bhair|plumage|\brust|\bmoul?d|lettering|thickening|edema|water|wood|bark|pollen|xylem|phloem|enchyma"
    r"|derm|muscle|meat|plankton|vegetation|fluid|teeth|feet|children|people|nuclei|\b[A-Z]|\d|^no .*)$"
)
_PROCESS = re.compile(
    r"([^c]tion|duction|[ae]sis|ysis|osis|velopment|movement|growth|assembly|transport|fusion|fission)$"
)
_NOT_PROCESSES = re.compile(r"(station|portion|population|oasis|basis|\bthesis|generation)$")
_ABSTRACT = re.compile(
    r"(ion|ity|ness|[ae]nc[ey]|ment|ure|[dgpw]th|ght|ism|logy|omy|oidy|metry|\b(shape|size|colou?r|hue|odou?r|sex|type"
    r"|ratio|rate|pattern|process|phase|mass|volume|area|amount|number|speed|force|diameter|threshold|age|turgor|value))$"
)
_QUALITY = re.compile(r"(ity|ness)$")
_NOT_QUALITIES = re.compile(
    r"(entity|cavity|\bcity|community|priority|quality|activity|extremity|university|facility|harness)$"
)
_COUNT = re.compile(r"(two|three|four|five|six|seven|eight|nine|ten|several|many|\d+) ")
_PAIRS = frozenset({"trousers", "jeans", "shorts", "scissors", "sunglasses", "eyeglasses"})
_PREPOSITIONS = frozenset(
    "of in on to from with by for at into via during across through within toward towards after before".split()  # noqa: SIM905
)
_IRREGULAR = {"leaf": "leaves", "tooth": "teeth", "foot": "feet", "nucleus": "nuclei", "nucleolus": "nucleoli",
              "mitochondrion": "mitochondria", "stoma": "stomata", "person": "people", "child": "children",
              "mouse": "mice", "hoof": "hooves", "sheep": "sheep", "fish": "fish"}  # fmt: skip


def words(name: str) -> str:
    if re.fullmatch(r"[A-Za-z]+_\d{4,}", name):  # a code, for want of a label
        return name
    if " " in name:
        return name.replace("_", " ")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", name)
    return " ".join(word if word.split("-")[0].isupper() else word[0].lower() + word[1:] for word in spaced.split())


def _head(phrase: str) -> tuple[str, str]:
    """Up to the word that the phrase is about, and the rest: "petal", and " of a flower"."""
    first, *others = phrase.split(" ")
    count = next((place for place, word in enumerate(others) if word in _PREPOSITIONS), len(others))
    head = " ".join([first, *others[:count]])
    return head, phrase[len(head) :]


def head_word(phrase: str) -> str:
    return _head(phrase)[0].split(" ")[-1].lower()


def starts_with_count(phrase: str) -> bool:
    return _COUNT.match(phrase) is not None


def is_plural(phrase: str) -> bool:
    last = _head(phrase)[0].split(" ")[-1]
    return re.search(r"[^sui]s$", last) is not None and last not in ("species", "series", "lens")


def is_adjective(phrase: str) -> bool:
    last = head_word(phrase)
    return last.split("-")[-1] in _ADJECTIVES or bool(_ADJECTIVE_ENDING.search(last) and not _NOUNS.search(last))


def is_quality(phrase: str) -> bool:
    """Whether a thing has it, and cannot be it: "granularity", "increased length"."""
    head = _head(phrase)[0]
    if re.match(r"(in|de)creased \w|(ab)?normal \w+(th|ght|size|shape)$", head):
        return True
    return bool(_QUALITY.search(head) and not _NOT_QUALITIES.search(head))


def is_abstract(phrase: str) -> bool:
    """Of a name that is known to be a quality's: whether it is a noun, as "colour" is, and not an adjective."""
    head = _head(phrase)[0].partition(" (")[0]
    return is_quality(phrase) or bool(_ABSTRACT.search(head) and not is_adjective(head))


def _is_uncounted(phrase: str) -> bool:
    head = _head(phrase)[0]
    return bool(
        _UNCOUNTED.search(head) or (" " in phrase and _PROCESS.search(head) and not _NOT_PROCESSES.search(head))
    )


def plural(phrase: str) -> str:
    head, rest = _head(phrase)
    if is_adjective(phrase):
        return f"things that are {phrase}" if rest else f"{phrase} things"
    start, _, last = head.rpartition(" ")
    if last in _IRREGULAR:
        return f"{start} {_IRREGULAR[last]}{rest}".lstrip()
    if _is_uncounted(phrase):
        return phrase
    if re.search(r"[^aeiou]y$", head):
        return f"{head[:-1]}ies{rest}"
    return (
        f"{head[:-2]}es{rest}"
        if head.endswith("sis")
        else head + "e" * bool(re.search(r"(s|x|ch|sh)$", head)) + f"s{rest}"
    )


def with_article(phrase: str) -> str:
    """Plurals, mass nouns, adjectives and designations such as "type B" take none."""
    if phrase in _PAIRS:
        return f"a pair of {phrase}"
    if is_adjective(phrase) or is_quality(phrase) or _is_uncounted(phrase) or starts_with_count(phrase):
        return phrase
    is_spelt_out = re.match(r"[A-Z]([A-Z\d -]|$)", phrase)
    vowel = r"[AEFHILMNORSX]" if is_spelt_out else r"(?i)(?!uni(?![nm]|d[^i])|u[rst][aeiou]|ubi|eu|one\b)[aeiou8]|hour"
    return f"{'an' if re.match(vowel, phrase) else 'a'} {phrase}"


def denied(verb: str) -> str | None:
    """For "develops from", "does not develop from". None if "no" before the object reads better."""
    if verb.startswith("is "):
        return f"is not {verb[3:]}"
    parts = re.fullmatch(r"(\w+ly )?(\w+s)( .*)?", verb)
    if not parts or parts[2] == "has":
        return None
    stem = re.sub(r"(?<=[^aeiou])ies$", "ys", re.sub(r"(?<=ss|sh|ch)es$", "s", parts[2]))[:-1]
    return f"does not {parts[1] or ''}{stem}{parts[3] or ''}"


def as_verb(relation: str) -> str | None:
    """What goes between "it" and an object, or None if the relation is a noun, as "colour" is."""
    first, *others = parts = relation.split(" ")
    if first.endswith("ly") and others and (rest := as_verb(" ".join(others))):  # "negatively regulates"
        return f"is {first} {rest[3:]}" if rest.startswith("is ") else f"{first} {rest}"
    if first in ("is", "has", "lacks"):
        return relation if not others or parts[-1] in _PREPOSITIONS or first == "is" else None
    if re.search(r"[^sui]s$", first):
        return relation
    if parts[-1] in ("of", "for") and not any(
        word.endswith("ed") or is_adjective(word) for word in parts[-2:-1] + parts[:1]
    ):
        is_bare = first in ("part", "characteristic", "upstream", "downstream")
        return f"is {relation if is_bare else with_article(relation)}"
    return f"is {relation}" if _PREPOSITIONS.intersection(parts) else None
