"""Between what people type and OWL entities: short names, labels, synonyms, IRIs, aliases and expressions."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, partial

from ...errors import InputError, listing, suggest
from ..datatypes.values import standard_datatype
from ..names import OBO, OWL, STANDARD_PREFIXES, loosely, short_name
from .rendering import render
from .structure import ENTITIES, NOTHING, THING, Malformed, Node, OwlContent, make
from .syntaxes.functional import unescaped
from .syntaxes.manchester import CONNECTIVES, RESTRICTIONS, TOKEN, Parser

MOST_EXPRESSION_NESTING = 50
MOST_EXPRESSION_LENGTH = 10_000
_OPAQUE = re.compile(r"\d{4}|^[A-Za-z]+_\d{3,}$|[0-9a-f]{8}[-_][0-9a-f]{4}|^R(?=.*\d)(?=.*[a-z].*[A-Z])\w{20,}$")
_KIND_WORDS = {"Class": "class", "ObjectProperty": "property", "NamedIndividual": "individual", "Datatype": "datatype"}
Index = dict[str, set[str]]


class UnknownName(InputError):
    """Its message is made only when it is read, since finding the nearest names is slow in a large ontology."""

    def __init__(self, statement: str, name: str = "", known: Iterable[str] = ()) -> None:
        super().__init__(statement)
        self._name, self._known = name, known

    @cached_property
    def _hint(self) -> str:
        return suggest(self._name, self._known) or " `cadnn-xai inspect` lists the ontology's names."

    def __str__(self) -> str:
        return f"{self.args[0]}{self._hint}"

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InputError, (str(self),)


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _is_too_deep(tokens: list[str]) -> bool:
    """An expression can nest with no brackets, as `r some not s some A` does."""
    levels = [0]
    for token in map(str.casefold, tokens):
        if token == "(":
            levels.append(0)
        elif token == ")" and levels[1:]:
            levels.pop()
        elif token in ("and", "or", "that"):
            levels[-1] = 0
        elif token == "not" or token in RESTRICTIONS:
            levels[-1] += 1
        if sum(max(level, 1) for level in levels) - 1 > MOST_EXPRESSION_NESTING:
            return True
    return False


def _index(pairs: Iterable[tuple[str, str]]) -> Index:
    index: Index = defaultdict(set)
    for name, iri in pairs:
        index[name].add(iri)
    return index


class NameIndex:
    def __init__(self, content: OwlContent, source: str, aliases: Mapping[str, str]) -> None:
        self._source = source
        self._aliases = {loosely(alias): meaning for alias, meaning in aliases.items()}
        self._prefixes = STANDARD_PREFIXES | content.prefixes
        self._entities = content.entities | {THING, NOTHING}
        self._declared, self._texts = content.entities, content.names
        self._short = {iri: short_name(iri) for _, iri in self._entities}
        self._labels: dict[str, dict[str, str]] = defaultdict(dict)
        self._synonyms: list[tuple[str, str]] = []
        for iri, is_synonym, text, language in content.names:
            if iri in self._short and (text := _tidy(text)):
                if is_synonym:
                    self._synonyms.append((text, iri))
                elif self._labels[iri].get(text) not in ("en", ""):
                    self._labels[iri][text] = language
        self._exact = _index(self._usual_names())
        self.quoted = cache(self._quoted)

    def _usual_names(self) -> Iterable[tuple[str, str]]:
        yield from ((name, iri) for iri, name in self._short.items())
        yield from ((label, iri) for iri, labels in self._labels.items() for label in labels)

    @cached_property
    def _looser(self) -> list[tuple[Index, bool]]:
        """Each with whether its keys are loose. A synonym never hides a name or a label."""
        loose = [_index((loosely(name), iri) for name, iri in pairs) for pairs in (self._usual_names(), self._synonyms)]
        return [(loose[0], True), (_index(self._synonyms), False), (loose[1], True)]

    def label(self, iri: str) -> str | None:
        """An English or untagged label; one in another language only where the short name says nothing."""
        labels = self._labels.get(iri, {})
        english = [label for label, language in labels.items() if language.split("-")[0] in ("en", "")]
        return min(english or (labels if _OPAQUE.search(short_name(iri)) else ()), default=None)

    def tagged(self, language: str) -> dict[str, str]:
        """By IRI, the label or synonym that has this language tag."""
        return dict(sorted((iri, _tidy(text)) for iri, _, text, tag in self._texts if tag == language and text.strip()))

    def display(self, iri: str) -> str:
        """A name that reads well and that `parse` takes back to the same entity."""
        name, label = short_name(iri), self.label(iri)
        is_code = _OPAQUE.search(name) or re.fullmatch(r"[a-z]?\d+", name) or iri == OBO + name
        for choice in (label, name) if is_code else (name, label):
            if choice and self._exact.get(choice, {iri}) == {iri}:
                return choice
        return f"<{iri}>"

    def iris(self, kind: str) -> list[str]:
        """Those of the ontology's own entities of one kind, such as `Class` or `ObjectProperty`."""
        return sorted(iri for its_kind, iri in self._declared if its_kind == kind)

    def _quoted(self, iri: str) -> str:
        """`display`, as it is written inside an expression."""
        name = self.display(iri)
        if TOKEN.fullmatch(name) and name.casefold() not in CONNECTIVES and name[0] not in "'\"" and name[-1] != ":":
            return name
        return "'" + re.sub(r"['\\]", r"\\\g<0>", name) + "'"

    def render(self, node: Node) -> str:
        return render(node, self.quoted)

    def _readings(self, name: str) -> Iterable[set[str]]:
        """From the strictest reading of a name to the loosest."""
        prefix, colon, rest = name.partition(":")
        yield {name[1:-1] if name[:1] == "<" else name}
        yield self._exact.get(name, set())
        if colon and " " not in name:
            yield {self._prefixes.get(prefix, "") + rest} if prefix in self._prefixes else set()
            yield self._exact.get(f"{prefix}_{rest}" if prefix else rest, set())  # OBO writes CL_0000775 as CL:0000775
        loose = loosely(name.replace(":", "") if re.fullmatch(r"\w*:\w+", name) else name)
        for index, is_loose in self._looser:
            yield (index.get(loosely(name)) or index.get(loose, set())) if is_loose else index.get(name, set())

    def _find(self, name: str, kinds: tuple[str, ...]) -> Node | None:
        for iris in self._readings(name):
            entities = [(kind, iri) for iri in sorted(iris) for kind in kinds if (kind, iri) in self._entities]
            if len({iri for _, iri in entities}) > 1:
                choices = listing(f"<{iri}>" for _, iri in entities)
                raise InputError(f"{name!r} is ambiguous in {self._source}. Give one of these IRIs: {choices}.")
            if entities:
                return entities[0]
        return None

    def _unknown(self, name: str, kinds: tuple[str, ...]) -> InputError:
        known = (usual for usual, iri in self._usual_names() if any((kind, iri) in self._entities for kind in kinds))
        return UnknownName(f"{name!r} names no {_KIND_WORDS[kinds[0]]} in {self._source}.", name, known)

    def parse(self, text: str, follow_aliases: bool = True) -> Node:
        """The class expression that a name, alias or Manchester expression stands for."""
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"A class is named by text, such as 'has some Wheel', but {text!r} was given.")
        tokens = TOKEN.findall(unicodedata.normalize("NFC", text[:MOST_EXPRESSION_LENGTH]))
        if len(text) > MOST_EXPRESSION_LENGTH or _is_too_deep(tokens):
            raise InputError(
                f"The expression {text[:40]!r}... is past the limit of {MOST_EXPRESSION_LENGTH:,} characters or "
                f"{MOST_EXPRESSION_NESTING} levels. Define it as a class in the ontology."
            )
        text = _tidy(text)
        if follow_aliases and loosely(text) in self._aliases:
            return self.parse(self._aliases[loosely(text)], follow_aliases=False)
        if entity := self._find(text, ("Class",)):
            return entity
        if text[:4].casefold() == "not ":
            rest = text[4:]
            if (follow_aliases and loosely(rest) in self._aliases) or self._find(rest, ("Class",)):
                return make("ObjectComplementOf", [self.parse(rest, follow_aliases)])
        if not any(
            token.casefold() in CONNECTIVES or token.casefold() in RESTRICTIONS or token[0] in "'({" for token in tokens
        ):
            raise self._unknown(text, ("Class",))
        parser = Parser(tokens, partial(self._resolve, follow_aliases=follow_aliases), self._exact.__contains__)
        try:
            node = parser.expression()
            if parser.peek():
                raise parser.wrong()
        except Malformed as error:
            raise InputError(
                f"{text!r} is not a class expression: {error}. Write Manchester syntax, such as has min 2 "
                "'passenger car'."
            ) from None
        return node

    def _resolve(self, token: str, kinds: tuple[str, ...], in_restriction: bool, follow_aliases: bool) -> Node:
        name = _tidy(unescaped(token[1:-1]) if len(token) > 1 and token[0] == token[-1] == "'" else token)
        # Inside a restriction a name is about a part, so an alias does not hide a class there.
        is_alias = kinds == ("Class",) and follow_aliases and loosely(name) in self._aliases
        if is_alias and not (in_restriction and self._find(name, kinds)):
            return self.parse(name)
        if entity := self._find(name, kinds):
            return entity
        bare = short_name(name.strip("<>"))
        if kinds == ("Datatype",) and (iri := standard_datatype(bare)):
            return "Datatype", iri
        if bare in (
            built_in := {edge + kind: kind for edge in ("top", "bottom") for kind in kinds if kind in ENTITIES[1:3]}
        ):
            return built_in[bare], OWL + bare
        raise self._unknown(name, kinds)
