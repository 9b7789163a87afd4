import json

import pytest
from helpers import TRAINS, python


@pytest.mark.parametrize(
    "observations",
    [
        ["--observe", "LongTrain=0.98", "FreightTrain=95%", "not PassengerTrain"],
        ["--observe", "LongTrain = .98, FreightTrain=0.95", "--observe", "PassengerTrain=no"],
    ],
)
def test_observations_from_flags(cli, observations):
    code, printed, _ = cli("justify", TRAINS, "--target", "TypeB", *observations, "--json")
    answer = json.loads(printed)
    assert (code, answer["status"], answer["complete"], answer["conflicts"]) == (0, "justified", True, [])
    assert answer["observations"] == {"LongTrain": True, "FreightTrain": True, "PassengerTrain": False}
    assert answer["justifications"][0]["belief"] == pytest.approx(0.931)


def test_cases_are_answered_in_order(cli, tmp_path):
    cases = [
        {"id": 1, "target": "TypeA", "observations": {"WarTrain": 0.9}},
        {"target": "TypeB", "observations": {"LongTrain": True, "FreightTrain": None}},
        {"target": "TypeC", "observations": {"RuralTrain": False, "MixedTrain": 0}},
        {"target": "TypeA", "observations": {"EmptyTrain": True, "has some FreightWagon": True}},
    ]
    (tmp_path / "c.jsonl").write_text("\r\n\r\n".join(map(json.dumps, cases)), encoding="utf-8-sig")
    printed = cli("justify", TRAINS, "--cases", tmp_path / "c.jsonl", "--json")[1]
    assert [json.loads(line)["status"] for line in printed.splitlines()] == [
        "justified",
        "unsupported",
        "contradicted",
        "inconsistent",
    ]


def test_a_table_with_decimal_commas_blanks_and_the_target_itself(cli, tmp_path):
    (tmp_path / "t.csv").write_text("Scores\n\nfile;war train;EmptyTrain;TypeA\na.png;0,75;;1\nb.png;0,1;;1\n")
    _, printed, warning = cli("justify", TRAINS, "--target", "TypeA", "--table", tmp_path / "t.csv", "--json")
    first, second = map(json.loads, printed.splitlines())
    assert (first["image"], first["probabilities"], second["status"]) == ("a.png", {"war train": 0.75}, "unsupported")
    assert "is the target" in warning


def test_a_bad_line_stops_the_run_before_any_answer(cli, tmp_path):
    (tmp_path / "c.jsonl").write_text(
        '{"target": "TypeA", "observations": {}}\n{"target": "TypeA", "observations": {"WarTrain": 7}}\nnonsense'
    )
    code, printed, error = cli("justify", TRAINS, "--cases", tmp_path / "c.jsonl")
    assert (code, printed) == (2, "") and "line 2: 'WarTrain' is 7" in error and "line 3: is not JSON" in error


def test_inspect_shows_relevance_reach_and_entailed_labels(cli):
    options = ("--classes", "TypeA,TypeB", "--concepts", "WarTrain,LongTrain", "--given", "WarTrain", "--json")
    summary = json.loads(cli("inspect", TRAINS, *options)[1])
    assert summary["relevance"]["TypeA"] == {"WarTrain": True, "LongTrain": False}
    assert "never justify TypeB" in summary["warnings"][0] and summary["entailed"]["TypeA"]


def test_help_loads_neither_tensorflow_nor_java():
    code = """import sys
from cadnn_xai.cli import run, verbs
assert {run([*verb, "--help"]) for verb in ([], *([name] for name in verbs.commands))} == {0}
assert not {"tensorflow", "keras", "jpype", "numpy"} & set(sys.modules)"""
    assert "justify" in python(code)
