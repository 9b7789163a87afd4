"""The public names, arguments, flags and JSON keys are the lines of the text files here.

A line goes only with an upgrade step in the changelog.
"""

import dataclasses
import inspect
import json
import re
import shlex
from pathlib import Path

import click
import pytest
from helpers import LAMPS, ROOT, TRAINS, lamps, ontology_of
from promised import OF_FOLDS, assert_promised, keys

import cadnn_xai as cx
from cadnn_xai.cli import verbs
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.logic.justify.explanation import Argument, Change, Contrast, Justification, Rarity

HERE = Path(__file__).parent


def signature(name, function):
    yield name
    if not inspect.isroutine(function) and not inspect.isclass(function):
        return
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters):
        place = "*" if parameter.kind is parameter.KEYWORD_ONLY else position
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name}({place}: {parameter.name}{default})"


def test_python():
    explainer = cx.Explainer.load(HERE / "format-1/cadnn")
    trains = cx.make_trains(1)
    examples = {"ConceptDataset": trains, "make_trains": trains, "Explainer": explainer}
    examples |= {"Justifier": explainer.justifier, "Ontology": explainer.ontology}
    examples["Explanation"] = explainer.ontology.justify("Alarm", {"Left": True})
    not_built_by_users = {"Classifier", "Explainer", "Explanation", "InputError", "InputWarning"}
    records = (cx.Explanation, Justification, Argument, Change, Contrast, Rarity, cx.Level, cx.Edit)
    offered = {f"{record.__name__}.{field.name}" for record in records for field in dataclasses.fields(record)}
    for name in cx.__all__:
        offered.update(signature(name, None if name in not_built_by_users else getattr(cx, name)))
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    for name, example in examples.items():
        members = re.search(rf"^\| `{name}` \|.*\|(.*)\|$", reference, re.MULTILINE)[1]
        for member in re.findall(r"`(\w+)`", members):
            offered.update(signature(f"{name}.{member}", getattr(example, member)))
    assert_promised("python.txt", offered)


def test_flags():
    offered = set()
    for verb, command in verbs.commands.items():
        for position, parameter in enumerate(p for p in command.params if isinstance(p, click.Argument)):
            offered.add(f"{verb} argument {position}{'...' * (parameter.nargs < 0)}")
        for option in (p for p in command.params if isinstance(p, click.Option)):
            kind = "" if option.is_flag else " VALUE" + "..." * option.multiple + " required" * option.required
            offered.update(f"{verb} {flag}{kind}" for flag in option.opts)
            offered.update(f"{verb} {option.opts[-1]} {choice}" for choice in getattr(option.type, "choices", ()))
    assert_promised("flags.txt", offered)


COMMANDS = [
    "data trains --count 2 -o trains",
    "inspect trains.owl --classes TypeA --concepts WarTrain --given WarTrain",
    "inspect labels.csv",
    "inspect broken.csv --validation held.csv --test tested.csv --classes Alarm",
    "ontology labels.csv --class-column Alarm -o rules.ttl",
    "ontology signs.csv --class-column sign -o definitions.ttl",
    "inspect old/post-hoc/classifier.keras",
    "justify trains.owl --target TypeA --observe WarTrain",
    "justify trains.owl --target TypeA --observe WarTrain,EmptyTrain",
    "justify trains.owl --target TypeA --observe WarTrain=false",
    "train --data labels.csv --classes Alarm --backbone mlp --epochs 1 -o trained",
    "map old/post-hoc/classifier.keras --data labels.csv --classes Alarm --preprocessing unit -o mapped",
    "graft old/post-hoc/classifier.keras --data labels.csv --classes Alarm --preprocessing unit -o grafted",
    "inspect trained",
    "inspect mapped",
    "explain old/cadnn images",
    "explain old/cadnn labels.csv --keep-going",
    "explain old/cadnn images -o answers",
    "export old/cadnn -o served",
    "evaluate old/post-hoc old/cadnn --control old/cadnn --data labels.csv --edit flip:Left=no -o audited",
    "check old/post-hoc/classifier.keras --data labels.csv --class-column Alarm --preprocessing unit",
    "discover old/post-hoc/classifier.keras --data labels.csv --class-column Alarm --preprocessing unit -o found",
    "shortcuts old/post-hoc --data labels.csv",
    "compare --data labels.csv --classes Alarm --backbone mlp --epochs 1 -o compared",
    "sweep sweep.json -o swept",
]


@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
@pytest.mark.slow
def test_json_keys(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(lamps(ontology_of(tmp_path, LAMPS), 300), tmp_path)
    Path("old").symlink_to(HERE / "format-1")
    Path("trains.owl").symlink_to(TRAINS)
    Path("signs.csv").write_text("sign,shape\nstop,octagon\nahead,round")
    heading, *rows = Path("labels.csv").read_text().splitlines()
    for name, start in (("broken", 0), ("held", 20), ("tested", 40)):
        impossible = f"{rows[start].split(',')[0]},1,0,0,0"
        Path(f"{name}.csv").write_text("\n".join([heading, impossible, *rows[start + 1 : start + 20]]))
    sweep = {"data": "labels.csv", "classes": ["Alarm"], "methods": ["cadnn"], "backbone": "mlp", "epochs": 1}
    Path("sweep.json").write_text(json.dumps(sweep))
    offered = set()
    for verb, *arguments in map(shlex.split, COMMANDS):
        code, printed, error = cli(verb, *arguments, "--json")
        assert code == 0, error
        for line in printed.splitlines():
            offered.update(keys(json.loads(line), verb))
    assert Path("audited/report.html").is_file()
    assert_promised("json.txt", offered, lambda line: not line.startswith(OF_FOLDS))
