"""What a newcomer reads in the terminal."""

import itertools
import json
import types

import pytest
from helpers import LAMPS, lamps, ontology_of

from cadnn_xai.audit.findings import DOUBT, NOTE, SERIOUS, finding
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.report.answer import compared_lines
from cadnn_xai.training import loop


def test_a_fault_of_every_method_is_told_once():
    common = [finding("edit", DOUBT, "No edit.", "Give one."), finding("label", NOTE, "A label.", "Look.")]
    audits = {
        "graft": [{"trust": "in part", "findings": common}],
        "cadnn": [{"trust": "no", "findings": [finding("follow", SERIOUS, "It ignores them.", "Graft."), *common]}],
    }
    assert "\n".join(compared_lines(audits)[1:]) == (
        "\nEvery method\n- doubt: No edit.\n  Give one.\n\ncadnn\n- serious: It ignores them.\n  Graft."
    )


@pytest.mark.slow
def test_quick_epochs_get_a_line_now_and_then_and_a_fit_may_hold_nothing_back(cli, tmp_path, monkeypatch):
    write_dataset(lamps(ontology_of(tmp_path, LAMPS), 40), tmp_path)
    clock = types.SimpleNamespace(monotonic=itertools.count(step=4).__next__, perf_counter=lambda: 0.0)
    monkeypatch.setattr(loop, "time", clock)
    options = ("--backbone", "mlp", "--epochs", 7, "--risk", "none", "--json")
    _, printed, error = cli("train", "--data", tmp_path, *options, "-o", tmp_path / "e")
    assert [line.split()[2] for line in error.splitlines() if ", epoch " in line] == ["3", "6", "7"]
    assert "none was asked for" in json.loads(printed)["promise"]["text"]
