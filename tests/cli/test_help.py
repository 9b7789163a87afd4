"""A verb's help starts with what a newcomer needs, and its flags are Python's keywords."""

import inspect
import re
import shlex
from operator import attrgetter

import click
import pytest

import cadnn_xai as cx
from cadnn_xai.cli import verbs
from cadnn_xai.cli.shared.help import Verb

GROUPED = [name for name, command in verbs.commands.items() if isinstance(command, Verb)]


def flags_of(verb):
    return [parameter for parameter in verbs.commands[verb].params if isinstance(parameter, click.Option)]


def listed(text):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)


@pytest.mark.parametrize("verb", GROUPED)
def test_each_flag_is_listed_once_and_the_required_ones_come_first(verb, cli):
    shown = cli(verb, "--help")[1].split("Start here:")[1]
    assert sorted(listed(shown)) == sorted(["--help", *(flag.opts[-1] for flag in flags_of(verb))])
    first = listed(shown.split("\n\n")[0])
    assert 1 <= len(first) <= 7
    assert {flag.opts[-1] for flag in flags_of(verb) if flag.required} <= set(first)


@pytest.mark.parametrize("verb", GROUPED)
def test_the_example_parses(verb, cli):
    example = re.search(rf"^  cadnn-xai {verb} (.*)", cli(verb, "--help")[1], re.MULTILINE)[1]
    assert not verbs.commands[verb].make_context(verb, shlex.split(example)).args


READING = ("load_dataset", "Ontology")
IN_PYTHON = {
    "check": ("check",),
    "discover": ("discover",),
    "compare": ("compare", *READING),
    "train": ("fit_cadnn", "levels_for", "Explainer.save", "Explainer.load", *READING),
    "map": ("fit_mappings", "Explainer.save", *READING),
    "graft": ("fit_mappings", "Explainer.save", *READING),
    "explain": ("Explainer.stream", "Explainer.write_answers", "Explainer.load"),
    "evaluate": ("evaluate", "Explainer.save", "Explainer.load", *READING),
    "shortcuts": ("find_shortcuts", "repair_classifier", "Explainer.save", "Explainer.load", *READING),
    "export": ("Explainer.export", "Explainer.load"),
    "sweep": ("sweep",),
    "justify": ("Ontology.justify", "Ontology.justify_all", *READING),
    "ontology": ("draft_ontology",),
}
SPELT_OTHERWISE = {
    "--unsafe": "safe_mode",  # Keras's word
    "--image-size": "image_shape",  # which also has the channels
    "--alias": "aliases",  # one at a time, and all at once
    "--observe": "observations",
    "--concept-weight": "weight",  # of a `Level`
}
# They name files to read or write, where Python takes and returns values.
ONLY_FOR_FILES = {"--json", "--output", "--data", "--test", "--html", "--occlusion", "--keep-evidence", "--show"}
ONLY_FOR_FILES |= {"--table"}
FILES_OF = {"shortcuts": {"--patterns"}}


@pytest.mark.parametrize("verb", IN_PYTHON)
def test_each_flag_is_a_keyword_of_the_same_name(verb):
    keywords = {keyword for name in IN_PYTHON[verb] for keyword in inspect.signature(attrgetter(name)(cx)).parameters}
    names = {flag.opts[-1] for flag in flags_of(verb)} - ONLY_FOR_FILES - FILES_OF.get(verb, set())
    assert {SPELT_OTHERWISE.get(name, name[2:].replace("-", "_")) for name in names} <= keywords
