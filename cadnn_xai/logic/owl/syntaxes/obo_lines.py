"""Bring an OBO file, as people publish it, to the strict form that fastobo parses. Every line keeps its number."""

import difflib
import re
from functools import lru_cache
from typing import Any

import fastobo

from ...names import loosely
from ..structure import Malformed

_HEADER_TAGS = ("ontology", "import", "idspace", "owl-axioms")
# Tags with no meaning in OWL, but so like one that has that they would pass for a misspelling.
_LOOKALIKES = ("is_anti_symmetric", "is_irreflexive", "disjoint_over")
_TAG, _HEADER_TAG = re.compile(r"[\w-]+(?=:)"), re.compile(r"[^\s:\\]+(?=:)")  # a header may have any tag
_EXACT_SYNONYM = re.compile(r'(?:exact_synonym:\s*("(?:[^"\\]|\\.)*")|synonym:\s*("(?:[^"\\]|\\.)*")\s+EXACT)')
_PLAIN_XREF = re.compile(r"xref:\s*(\w[\w.-]*:[\w./#-]+)\s*(?:$|[\"{!])")
_QUALIFIER = r'\s*+([^\s=,{}"]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^\s,{}"]++))\s*+,?'
_QUALIFIED = re.compile(rf"((?:[^\\{{!]|\\.)*+)\{{((?:{_QUALIFIER})*+)\}}\s*+(?:!.*)?")
_BRACE_IN_A_NAME = re.compile(r'(?<!\\)\{(?![^\s={]++=")')


def _invalid(line: str) -> Malformed:
    return Malformed(f"{line[:80]!r} is not valid OBO")


@lru_cache(maxsize=256)
def _misspelt(tag: str, logical_tags: frozenset[str]) -> str | None:
    spellings = {loosely(known): known for known in logical_tags}
    near = difflib.get_close_matches(loosely(tag), spellings, n=1, cutoff=0.9)
    return spellings[near[0]] if near and tag not in _LOOKALIKES else None


def _with_quoted_qualifiers(line: str) -> str:
    """OBO 1.2 allowed `{cardinality=2}`."""
    if not (parts := _QUALIFIED.fullmatch(line)):
        return line
    pairs = [f'{key}="{quoted or bare}"' for key, quoted, bare in re.findall(_QUALIFIER, parts[2])]
    return parts[1] + (f"{{{', '.join(pairs)}}}" if pairs else "")


def _strict(line: str, frame: str, logical_tags: frozenset[str]) -> str:
    """Published files break the grammar mostly in their cross-references and definitions, which hold no logic."""
    if line[:1] in ("", "!", "["):
        return "" if line[:1] == "!" else line.replace("[Instance]", "[Term]")
    if not (tagged := (_TAG if frame else _HEADER_TAG).match(line)):
        raise _invalid(line)
    tag = tagged[0]
    if not frame:
        return line if tag in _HEADER_TAGS or tag in logical_tags else ""
    if synonym := _EXACT_SYNONYM.match(line):
        return f"synonym: {synonym[1] or synonym[2]} EXACT []"
    if tag == "name":
        return _BRACE_IN_A_NAME.sub(r"\\{", line)
    if frame == "Typedef" and (xref := _PLAIN_XREF.match(line)):
        return f"xref: {xref[1]}"
    if frame == "Instance" and tag in logical_tags and tag not in ("id", "instance_of", "relationship"):
        raise Malformed(f"an instance cannot have {tag!r}")
    if tag in logical_tags:
        return _with_quoted_qualifiers(re.sub("^instance_of", "is_a", line) if frame == "Instance" else line)
    if meant := _misspelt(tag, logical_tags):
        raise Malformed(f"{tag!r} is not a tag of OBO, but {meant!r} is")
    return ""


def parse_obo(text: str, logical_tags: frozenset[str]) -> tuple[Any, list[tuple[str, Any]]]:
    """The header, and each frame with its kind. Only names and the `logical_tags` are kept.

    fastobo gives no access to the clauses of an instance, so one is parsed as a term, with `is_a` for `instance_of`.
    """
    lines, strict, kinds = [line.strip() for line in text.split("\n")], [], [""]
    for number, line in enumerate(lines, 1):
        if line[:1] == "[":
            kinds.append(line[1:].partition("]")[0])
        try:
            strict.append(_strict(line, kinds[-1], logical_tags))
        except Malformed as error:
            raise Malformed(f"line {number}: {error}") from None
    try:
        document = fastobo.loads("\n".join(strict) + "\n", threads=1)
    except SyntaxError as error:
        number = min(error.lineno or 1, len(lines))
        raise Malformed(f"line {number}: {_invalid(lines[number - 1])}") from None
    return document.header, list(zip(kinds[1:], document, strict=True))
