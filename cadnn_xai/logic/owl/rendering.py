"""Write axioms and expressions in Manchester syntax, as Protégé shows them."""

from collections.abc import Callable, Iterable

from ..names import XSD, short_name
from .structure import CHARACTERISTICS, ENTITIES, Node
from .syntaxes.functional import quoted
from .syntaxes.manchester import FACETS, NUMBERS, RESTRICTIONS

_KEYWORDS = {kind: word for word, kind in RESTRICTIONS.items()}
_SYMBOLS = {iri: symbol for symbol, iri in FACETS.items()}
_FORMS = {
    "ObjectInverseOf": "inverse ({0})", "ObjectComplementOf": "not ({0})", "ObjectHasSelf": "{0} some Self",
    "SubClassOf": "{0} SubClassOf {1}", "SubObjectPropertyOf": "{0} SubPropertyOf {1}",
    "SubDataPropertyOf": "{0} SubPropertyOf: {1}", "InverseObjectProperties": "{0} InverseOf {1}",
    "ObjectPropertyDomain": "{0} Domain {1}", "ObjectPropertyRange": "{0} Range {1}",
    "DataPropertyDomain": "{0} Domain {1}", "DataPropertyRange": "{0} Range: {1}",
    "FunctionalDataProperty": "Functional: {0}",
    **{f"{name}ObjectProperty": name + ": {0}" for name in CHARACTERISTICS},
    "DatatypeDefinition": "{0} EquivalentTo {1}", "ClassAssertion": "{1} Type {0}",
    "ObjectPropertyAssertion": "{1} {0} {2}", "DataPropertyAssertion": "{1} {0} {2}",
    "NegativeObjectPropertyAssertion": "not ({1} {0} {2})", "NegativeDataPropertyAssertion": "not ({1} {0} {2})",
    "DLSafeRule": "{0} -> {1}", "SameIndividualAtom": "SameAs({0}, {1})",
    "DifferentIndividualsAtom": "DifferentFrom({0}, {1})",
}  # fmt: skip
# The word between two operands, and the heading for any other number of them.
_LISTS = {
    "EquivalentClasses": ("EquivalentTo", "EquivalentClasses"), "DisjointClasses": ("DisjointWith", "DisjointClasses"),
    "EquivalentObjectProperties": ("EquivalentTo", "EquivalentProperties"),
    "EquivalentDataProperties": ("", "EquivalentProperties"),
    "DisjointObjectProperties": ("DisjointWith", "DisjointProperties"),
    "DisjointDataProperties": ("DisjointWith", "DisjointProperties"),
    "SameIndividual": ("SameAs", "SameIndividual"), "DifferentIndividuals": ("DifferentFrom", "DifferentIndividuals"),
}  # fmt: skip


def _literal(lexical: str, datatype: str, language: str) -> str:
    if language or datatype == XSD + "string":
        return quoted(lexical) + f"@{language}" * bool(language)
    bare = lexical + "f" * (datatype == XSD + "float")
    if (form := NUMBERS.get(datatype.removeprefix(XSD))) and form.fullmatch(bare):
        return bare
    return f"{quoted(lexical)}^^{short_name(datatype)}"


def render(node: Node, name: Callable[[str], str]) -> str:
    """`name` gives the text for an entity's IRI."""
    kind, *parts = node
    if kind in ENTITIES:
        return name(parts[0])
    if kind == "Literal":
        return _literal(*parts)
    if kind == "Unreadable":
        return str(parts[0])
    if kind == "SubClassOf" and parts[1][0] == "Unreadable" and parts[1][2] == parts[0]:
        return str(parts[1][1])
    texts = []
    for part in parts:
        texts.append(render(part, name) if isinstance(part, tuple) else str(part))

    def bracketed(places: Iterable[int]) -> list[str]:
        return [texts[place] if parts[place][0] in ("Class", "Unreadable") else f"({texts[place]})" for place in places]

    side, construct = ("Object", kind[6:]) if kind.startswith("Object") else ("Data", kind.removeprefix("Data"))
    if kind in _FORMS:
        return _FORMS[kind].format(*texts)
    if kind in _LISTS:
        between, heading = _LISTS[kind]
        return f" {between} ".join(texts) if between and len(texts) == 2 else f"{heading}: {', '.join(texts)}"
    if construct in ("IntersectionOf", "UnionOf"):
        word = " and " if construct == "IntersectionOf" else " or "
        return word.join(bracketed(range(len(parts)))) if side == "Object" else f"({word.join(texts)})"
    if construct in _KEYWORDS:
        filler = bracketed([-1])[0] if side == "Object" and construct != "HasValue" else texts[-1]
        return " ".join([texts[-2], _KEYWORDS[construct], *texts[:-2], filler])
    match kind:
        case "ObjectOneOf" | "DataOneOf":
            return "{" + " , ".join(texts) + "}"
        case "DataComplementOf":
            return f"not {texts[0]}" if parts[0][0] == "Datatype" else f"not ({texts[0]})"
        case "DatatypeRestriction":
            return f"{texts[0]}[{' , '.join(texts[1:])}]"
        case "FacetRestriction":
            return f"{_SYMBOLS.get(parts[0]) or short_name(parts[0])} {texts[1]}"
        case "DisjointUnion":
            return f"{texts[0]} DisjointUnionOf {', '.join(texts[1:])}"
        case "HasKey":
            return f"{texts[0]} HasKey {', '.join(filter(None, texts[1:]))}"
        case "ObjectPropertyChain":
            return " o ".join(texts)
        case "AnonymousIndividual":
            return f"_:{texts[0]}"
        case "Variable":
            return f"?{short_name(texts[0])}"
        case "BuiltInAtom":
            return f"{short_name(texts[0])}({', '.join(texts[1:])})"
        case "ClassAtom":
            return f"{bracketed([0])[0]}({texts[1]})"
    return f"{texts[0]}({', '.join(texts[1:])})" if kind.endswith("Atom") else ", ".join(texts)
