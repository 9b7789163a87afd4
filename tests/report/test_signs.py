"""The JSON, the terminal and the page give one answer, on road signs and a network that sees only brightness."""

import csv
import json

import numpy as np
import pytest
from playwright.sync_api import expect

import cadnn_xai as cx
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.report.answer import answer

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]


def signs(folder, part, count):
    ontology, arrays = cx.Ontology(folder / "signs.ttl"), np.load(folder / "gtsrb.npz")
    with (folder / "signs.csv").open(encoding="utf-8") as file:
        rows = [
            [ontology.canonical(row[key]) for key in ("sign", "shape", "colour", "symbol")]
            for row in csv.DictReader(file)
        ]
    concepts, labels = sorted({name for row in rows for name in row[1:]}), arrays[f"{part}_labels"]
    return cx.ConceptDataset(
        arrays[f"{part}_images"],
        ontology=ontology,
        classes=[row[0] for row in rows],
        class_labels=labels,
        concepts=concepts,
        concept_labels=np.array([[name in row for name in concepts] for row in rows])[labels],
    ).at_most(count, 0)


def test_a_colour_blind_network_is_not_trusted_in_the_json_or_on_the_page(shared, cli, visit, tmp_path):
    folder = shared / "data/signs"
    cx.fit_mappings(folder / "colour-blind.keras", signs(folder, "train", 2_000), shapes=[()]).save(tmp_path / "e")
    write_dataset(signs(folder, "test", 800), tmp_path)
    options = ("--data", tmp_path, "-o", tmp_path / "out", "--keep-evidence", tmp_path / "kept", "--json")
    code, printed, error = cli("evaluate", tmp_path / "e", *options)
    assert code == 0, error
    audit = json.loads(printed)
    serious = {(finding["kind"], finding["concept"]) for finding in audit["findings"] if finding["level"] == "serious"}
    assert audit["trust"] == "no" and {("colour", "RedBorder"), ("colour", "Blue")} <= serious
    ((written,),) = json.loads((tmp_path / "out/results.json").read_text())["methods"].values()
    assert (written["trust"], written["findings"]) == (audit["trust"], audit["findings"])

    page, said = visit(tmp_path / "out/report.html"), answer({"e": "no"})
    expect(page.locator(".answer")).to_have_text(said)
    expect(page.locator(".findings li")).to_have_text(
        [f"{finding['level']}: {finding['text']}" for finding in audit["findings"]]
    )
    expect(page.locator(".problem").first).to_contain_text(first := audit["findings"][0]["text"])
    told = cli("inspect", tmp_path / "kept")[1]
    assert said in told and f"- serious: {first}" in told
