"""Turn the text of a flag into its value."""

from collections.abc import Sequence
from pathlib import Path

import click

from ...errors import InputError

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
POSITIVE = click.FloatRange(min=0, min_open=True)


def names(_: object, __: object, text: str | None) -> list[str] | None:
    """Split at commas, apart from those in quotes or brackets. `@FILE` stands for the names in a file."""
    if text is None:
        return None
    if text.startswith("@"):
        from ...io.tables import read_names

        return read_names(Path(text[1:]))
    parts, depth, quoted = [""], 0, False
    for letter in text:
        quoted ^= letter == "'" and (quoted or not parts[-1][-1:].isalnum())
        depth += (letter in "({[") - (letter in ")}]")
        if letter == "," and not depth and not quoted:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def repeatable_names(_: object, __: object, texts: Sequence[str]) -> tuple[str, ...]:
    """As `names`, for texts of a table's own. One that holds a comma goes in single quotes."""
    listed = (name for text in texts for name in names(None, None, text) or ())
    return tuple(name[1:-1] if "," in name and name[0] == name[-1] == "'" else name for name in listed)


def aliases(_: object, __: object, texts: Sequence[str]) -> dict[str, str]:
    pairs = [[part.strip() for part in text.split("=", 1)] for text in texts]
    if any(len(pair) != 2 or not all(pair) for pair in pairs) or len(dict(pairs)) < len(pairs):
        raise click.BadParameter('give each name once, as NAME=EXPRESSION, such as "Wheel=has some Wheel".')
    return dict(pairs)


def _share(text: str) -> float:
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def sensitivities(_: object, __: object, texts: Sequence[str]) -> dict[str, float] | None:
    wanted = {}
    for name, _, share in (text.strip().rpartition("=") for text in texts):
        try:
            wanted[name.strip()] = _share(share)
        except ValueError:
            break
    if "" in wanted or len(wanted) < len(texts):
        raise click.BadParameter("give each class once, with the share of its images to find, such as malignant=0.9.")
    return wanted or None


def share_or_none(_: object, __: object, text: str) -> float | None:
    try:
        return None if text.lower() == "none" else _share(text)
    except ValueError:
        raise click.BadParameter("give a share, such as 0.05 or 5%, or none.") from None


def truth_values(texts: Sequence[str], flag: str) -> dict[str, float | None]:
    """`NAME`, `not NAME` or `NAME=VALUE`, several to a text if commas part them."""
    from ...io.tables import probability_in

    values: dict[str, float | None] = {}
    for item in (item for text in texts for item in names(None, None, text) or ()):
        name, equals, value = item.rpartition("=")
        if not equals or name.endswith(("<", ">")):
            negated = item[:4].lower() == "not "
            name, value = (item[4:], "false") if negated else (item, "true")
        if name.strip() in values:
            raise InputError(f"{flag} gives {name.strip()!r} twice. Keep one.")
        try:
            values[name.strip()] = probability_in(value)
        except ValueError:
            raise InputError(f"{flag} {item!r}: give NAME=true, NAME=false, NAME=0.9 or NAME=unknown.") from None
    return values


def image_size(_: object, __: object, text: str | None) -> tuple[int, int, None] | None:
    if text is None:
        return None
    sides = text.lower().split("x")
    if len(sides) > 2 or not all(side.isdecimal() and 0 < int(side) <= 4096 for side in sides):
        raise click.BadParameter("give HEIGHTxWIDTH or one side, up to 4096, such as 96x128.")
    return int(sides[0]), int(sides[-1]), None


def reasons(_: object, __: object, text: str | None) -> int | str | None:
    if text is None or text.lower() == "all":
        return text and "all"
    if not text.isdecimal() or not int(text):
        raise InputError(f"--reasons is {text!r}. Give a number from 1 up, or all.")
    return int(text)


class Levels(click.Choice):
    """`look-first` needs no quotes in a shell."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(super().convert(value.replace("-", " ").replace("_", " "), param, ctx))
