"""XML Schema's regular expressions: whether a text matches, in polynomial time, and some texts that do."""

import random
import re
import string
from functools import lru_cache
from typing import Any

PatternTree = tuple[Any, ...]
_CLASS = r"\[(?:[^\[\]\\]|\\.|\[(?:[^\[\]\\]|\\.|\[(?:[^\[\]\\]|\\.)*\])*\])*\]"
_TOKEN = re.compile(rf"{_CLASS}|\\[pP]\{{[\w-]+\}}|\\.|\{{\d{{1,4}}(?:,\d{{0,4}})?\}}|.", re.DOTALL)
_COUNTS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_EXAMPLES, _LONGEST_EXAMPLE = 24, 2_000


def _character(token: str) -> PatternTree:
    from elementpath.regex import RegexError, translate_pattern  # slow to import, and few ontologies have patterns

    if token in "?*+{}]" or token[0] == "{" or token in ("[", "\\"):
        raise ValueError(token)
    if len(token) == 1 and token != ".":
        return "character", re.compile(re.escape(token))
    try:  # in brackets, \w and \s get their XML Schema meanings
        return "character", re.compile(translate_pattern(f"[{token}]" if token[0] == "\\" else token))
    except (RegexError, re.error) as error:
        raise ValueError(token) from error


def _alternatives(tokens: list[str]) -> PatternTree:
    branches: list[list[PatternTree]] = [[]]
    while tokens and tokens[-1] != ")":
        if (token := tokens.pop()) == "|":
            branches.append([])
            continue
        part = _alternatives(tokens) if token == "(" else _character(token)
        if token == "(":
            tokens.pop()
        if tokens and tokens[-1] in _COUNTS:
            part = "repeat", part, *_COUNTS[tokens.pop()]
        elif tokens and re.match(r"\{\d", tokens[-1]):
            bounds = tokens.pop()[1:-1].split(",")
            part = "repeat", part, int(bounds[0]), int(bounds[-1]) if bounds[-1] else None
        branches[-1].append(part)
    return "either", tuple(map(tuple, branches))


@lru_cache(maxsize=1_000)
def parsed(pattern: str) -> PatternTree | None:
    """None if it is no regular expression."""
    tokens = _TOKEN.findall(pattern)[::-1]
    try:
        tree = _alternatives(tokens)
    except (ValueError, IndexError, RecursionError):
        return None
    return None if tokens else tree


def matches(pattern: str, text: str) -> bool:
    known: dict[tuple[int, frozenset[int]], frozenset[int]] = {}

    def ends(tree: PatternTree, starts: frozenset[int]) -> frozenset[int]:
        if (key := (id(tree), starts)) in known or not starts:
            return known.get(key, starts)
        ending: set[int] = set()
        match tree:
            case ("character", test):
                ending = {at + 1 for at in starts if at < len(text) and test.fullmatch(text[at])}
            case ("either", branches):
                for branch in branches:
                    reached = starts
                    for part in branch:
                        reached = ends(part, reached)
                    ending |= reached
            case ("repeat", part, least, most):
                for _ in range(least):
                    starts = ends(part, starts)
                for _ in range(len(text) + 1 if most is None else most - least + 1):
                    ending |= starts
                    if not (starts := ends(part, starts) - ending):
                        break
        known[key] = frozenset(ending)
        return known[key]

    return len(text) in ends(parsed(pattern) or (), frozenset([0]))


def examples(pattern: str) -> list[str]:
    """Guesses at texts that match. The same pattern always gives the same ones."""
    rng, alphabet = random.Random(0), sorted(set(string.printable + pattern))

    def extend(text: str, tree: PatternTree) -> str:
        match tree:
            case ("character", test):
                return text + rng.choice(list(filter(test.fullmatch, alphabet)) or "?")
            case ("either", branches):
                parts = rng.choice(branches)
            case _:
                _, part, least, most = tree
                parts = [part] * rng.randint(least, max(least, min(least + 5, least + 5 if most is None else most)))
        for part in parts:
            if len(text) < _LONGEST_EXAMPLE:
                text = extend(text, part)
        return text

    return [extend("", parsed(pattern) or ()) for _ in range(_EXAMPLES)]
