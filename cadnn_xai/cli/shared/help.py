"""`--help` in sections, with what a newcomer needs first."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any

import click

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class Section(Enum):
    """In the order shown."""

    FIRST = "Start here"
    MORE = "More options"
    MODEL = "Opening the model"
    TRAINING = "Training"
    ANSWERS = "What an answer holds"
    MANY_IMAGES = "Many images"
    EDITS = "Edited pictures"
    PLACES = "Where the concepts are"
    SPLITS = "Held-out images"
    LABELS = "Reading labels"
    IMAGES = "Reading images"
    ONTOLOGY = "Reading the ontology"
    GENERAL = "General"


class Flag(click.Option):
    def __init__(self, *arguments: Any, section: Section, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


def flag(section: Section, *names: str, **settings: Any) -> Decorator:
    """As `click.option`, whose own options are listed under `Section.MORE`."""
    return click.option(*names, cls=Flag, section=section, **settings)


def together(*decorators: Decorator) -> Decorator:
    def decorate(verb: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            verb = decorator(verb)
        return verb

    return decorate


class Verb(click.Command):
    """The flags in `first` leave their sections, and head the help."""

    def __init__(self, *arguments: Any, first: Sequence[str], example: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        by_flag = {name: parameter for parameter in self.params for name in parameter.opts}
        self.first, self.example = [by_flag[name] for name in first], example

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write(f"  cadnn-xai {self.name} {self.example}\n")
        sections: dict[Section, list[click.Parameter]] = {section: [] for section in Section}
        sections[Section.FIRST] = self.first
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and parameter not in self.first:
                usual = Section.MORE if parameter in self.params else Section.GENERAL  # click adds --help
                sections[getattr(parameter, "section", usual)].append(parameter)
        for section, parameters in sections.items():
            if rows := [row for parameter in parameters if (row := parameter.get_help_record(ctx))]:
                with formatter.section(section.value):
                    formatter.write_dl(rows)


class Verbs(click.Group):
    """Lists its verbs under headings."""

    def __init__(self, *arguments: Any, sections: Mapping[str, Sequence[click.Command]], **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._sections = sections
        for commands in sections.values():
            for command in commands:
                self.add_command(command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in self._sections.items():
            with formatter.section(title):
                formatter.write_dl([(str(verb.name).ljust(width), verb.get_short_help_str(120)) for verb in commands])
