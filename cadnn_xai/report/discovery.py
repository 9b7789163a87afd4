"""The patterns of a classifier in words, for the page and the terminal alike, and the commands that come next."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..audit.findings import counted, with_interval
from ..io.files import PathLike
from .rendering import page_html

if TYPE_CHECKING:
    from ..audit.patterns import Discovery

_ENOUGH_KEPT = 0.95
# The others say how to run the model, which every later command must be told again.
_OF_THE_DATA = ("data", "test", "images", "class_column", "group", "ignore", "minus_one", "masks")


def _flag(name: str, value: Any) -> list[str]:
    if name == "image_shape":
        return ["--image-size", f"{value[0]}x{value[1]}"] if value[0] and value[1] else []
    text = ",".join(value) if isinstance(value, list | tuple) else str(value)
    return [f"--{name.replace('_', '-')}", *[text] * (value is not True)]


def _command(verb: str, argument: str, flags: Mapping[str, Any]) -> str:
    return shlex.join(
        ["cadnn-xai", verb, argument, *(word for item in flags.items() if item[1] for word in _flag(*item))]
    )


class Commands(NamedTuple):
    """`flags` are those that `discover` was given. `folder` is where the table's paths start, if it has any."""

    model: str
    flags: Mapping[str, Any]
    folder: Path | None
    output: PathLike | None
    headings: Sequence[str]  # of the download
    classes: Sequence[str]  # any that were stated, as it spells them

    def explaining(self) -> list[str]:
        table = {"class_column": "class", "group": "group" * ("group" in self.headings)}
        mapping: dict[str, Any] = {"data": "labels.csv", "images": self.folder, **table, "ontology": "rules.ttl"}
        mapping |= {name: value for name, value in self.flags.items() if name not in _OF_THE_DATA}
        mapping |= {"classes": self.classes, "masks": "mask" * ("mask" in self.headings)}
        lines = [
            f"{_command('ontology', 'labels.csv', table)} -o rules.ttl",
            f"{_command('map', self.model, mapping)} -o explainer",
        ]
        return lines if self.folder else []

    def repairing(self) -> str:
        """It lacks the numbers of the rejected patterns at its end."""
        flags = {**self.flags, "data": self.flags["data"] or "DATA", "patterns": self.output}
        return f"{_command('shortcuts', self.model, flags)} -o repaired --reject"


NO_FILES = "These images are no files, so no command can read labels for them. Write them out with `cadnn-xai data`."


def summary(result: "Discovery") -> list[str]:
    """The headline, then what qualifies it."""
    patterns, kept = result["patterns"], result["kept"]
    assert kept
    unsteady = sum(not pattern["recurs"] for pattern in patterns)
    sentences = [
        f"{counted(len(patterns), 'pattern')} keep{'s' * (len(patterns) == 1)} {with_interval(kept)} of the model's "
        f"predictions, on {result['held_out']:,} images that were not used to find them.",
        f"Always giving the commonest answer would keep {result['commonest']:.0%}.",
        f"{len(patterns) - unsteady if unsteady else 'All'} of the patterns recur in a second search, on other images.",
    ]
    if kept["value"] < _ENOUGH_KEPT:
        sentences.append("The model also goes by things that they miss. `--patterns N` seeks more.")
    if not result["exact"]:
        sentences.append("This model cannot be run from a hidden layer on, so a linear layer stood in for the rest.")
    return sentences


def pattern_rows(result: "Discovery") -> list[list[object]]:
    rows: list[list[object]] = [["Pattern", "Recurs", "Restates", "How much each class owes to it"]]
    for pattern in result["patterns"]:
        served = ", ".join(f"{service['class']} {min(service['lead'], 1):.0%}" for service in pattern["serves"][:3])
        rows.append(
            [pattern["number"], "yes" if pattern["recurs"] else "no", pattern["restates"] or "-", served or "-"]
        )
    return rows


def next_lines(commands: Commands, first: int) -> list[str]:
    opening = f"Next: open {Path(commands.output or '') / 'report.html'}, name the patterns, and label {first} images."
    if not commands.folder:
        return [opening, NO_FILES]
    return [f"{opening} With the labels.csv that you download, run:", *(f"  {line}" for line in commands.explaining())]


def discovery_html(title: str, result: "Discovery", content: Mapping[str, Any], commands: Commands) -> str:
    told = {"explaining": commands.explaining(), "repairing": commands.repairing()}
    return page_html(
        "discovery.html",
        f"Patterns in {title}",
        {**content, **told, "methods": []},
        summary=summary(result),
        result=result,
        no_files=None if commands.folder else NO_FILES,
    )
