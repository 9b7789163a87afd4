"""The tutorial's commands, as its page prints them, with the garments' true kinds answering for the reader."""

import json
from pathlib import Path

import pytest
from helpers import ROOT
from manual import run_examples

SHOWN_BY = {"long sleeves": "Pullover", "short sleeves": "TShirt", "two legs": "Trouser", "rubber sole": "Sneaker"}


@pytest.mark.slow
def test_it_goes_from_a_model_and_folders_to_served_explanations(visit, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert all(f"`{name}`" in (ROOT / "docs/tutorial.md").read_text(encoding="utf-8") for name in SHOWN_BY)

    def as_the_reader(arguments):
        if arguments[0] != "ontology":
            return
        page = visit(tmp_path / "wardrobe/patterns/report.html")
        for name in SHOWN_BY:
            page.get_by_label("A concept of your own").fill(name)
            page.keyboard.press("Enter")
        page.get_by_role("link", name="Next: label 20 images").click()
        page.wait_for_selector(".questions")
        for image in json.loads(Path("wardrobe/patterns/results.json").read_text())["to_label"][:20]:
            page.keyboard.type("".join("y" if f"/{kind}/" in image else "n" for kind in SHOWN_BY.values()))
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as(Path("wardrobe") / download.value.suggested_filename)

    outputs, names = run_examples("tutorial", cli, before=as_the_reader)
    checked, discovered, _, _, explained, _, changed, *_ = outputs
    assert "cadnn-xai discover" in checked and "cadnn-xai ontology" in discovered
    assert "two_legs SubClassOf Trouser" in explained and "long_sleeves SubClassOf Pullover" in changed
    assert (names["explanation"].target, names["explanation"].status) == ("Trouser", "justified")
