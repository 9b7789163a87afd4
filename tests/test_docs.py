"""The manual's commands and code run, its links lead somewhere, and its figures are the committed results."""

import json
import re
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import ROOT
from manual import run_examples
from PIL import Image

import cadnn_xai as cx

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "models/README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", ["check", "your-model", "ontologies", "methods", "justification", "audit", "reference"]
)
@pytest.mark.slow
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").symlink_to(ROOT / "models")
    run_examples(page, cli)


def test_the_readmes_check_finds_the_planted_shortcut_in_the_words_shown(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command, shown = re.search(r"(?s)\$ cadnn-xai (.*?)\n(.*?)…", (ROOT / "README.md").read_text("utf-8")).groups()
    assert f"examples/plant_shortcut.py\n\t$(BIN)/cadnn-xai {command}" in (ROOT / "Makefile").read_text()
    runpy.run_path(str(ROOT / "examples/plant_shortcut.py"), run_name="__main__")
    status, printed, error = cli(*command.split())
    assert status == 0, error
    # Figures differ a little between processors.
    assert re.sub(r"[\d\s]", "", printed).startswith(re.sub(r"[\d\s]", "", shown))


@pytest.mark.slow
def test_the_page_on_blood_cells_runs_on_a_part_of_them(shared, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    published, ours = shared / "data/blood-cells", tmp_path / "data/blood-cells"
    for part, step in (("train", 20), ("val", 20), ("test", 50)):
        heading, *rows = (published / f"pbc_attr_v1_{part}.csv").read_text().splitlines()
        with zipfile.ZipFile(published / f"images-{part}.zip") as images:
            images.extractall(ours, [row.rpartition(",")[2] for row in rows[::step]])
        (ours / f"pbc_attr_v1_{part}.csv").write_text("\n".join([heading, *rows[::step]]))
    run_examples("blood-cells", cli, quicker=("--epochs", 1))


@pytest.mark.parametrize("channels", [1, 3])
def test_the_tutorials_serving_code_takes_grey_images(cadnn, channels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explainer = cadnn if channels == 1 else cx.Explainer.load(ROOT / "tests/promises/format-2/cadnn")
    explainer.export("wardrobe/serving/1")
    code = "".join(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), re.DOTALL)
    )
    (path := tmp_path / re.search(r'Image.open\("(.*?)"', code)[1]).parent.mkdir(parents=True)
    Image.new("L", (90, 70), 200).save(path)
    exec(code, names := {})
    assert names["explanation"].classes == pytest.approx(explainer.explain(path)[0].classes, abs=1e-4)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_lists_every_public_name():
    table = (
        (ROOT / "docs/reference.md")
        .read_text(encoding="utf-8")
        .split("| Name | What it is | Members |")[1]
        .split("\n\n")[0]
    )
    listed = [name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)`", row.split("|")[1])]
    assert sorted(listed) == sorted(cx.__all__)
    assert all(getattr(cx, name).__doc__ for name in listed)


def test_the_readme_lists_every_page():
    linked = set(
        re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    )
    assert linked == {page.name for page in (ROOT / "docs").glob("*.md")}


def test_the_results_page_names_the_script_of_every_result():
    scripts = {Path(json.loads(file.read_text())["script"]).name for file in (ROOT / "experiments/results").iterdir()}
    assert scripts
    assert scripts <= set(re.findall(r"\w+\.py", (ROOT / "docs/results.md").read_text(encoding="utf-8")))


def test_tables_are_the_committed_results():
    done = subprocess.run([sys.executable, ROOT / "experiments/tables.py", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", ["trains-a", "trains-b", "trains-c", "fashion-cadnn-faithful"])
def test_committed_models_are_small_and_accurate(name, fashion):
    folder = ROOT / "models" / name
    assert sum(file.stat().st_size for file in folder.iterdir()) < 5_000_000
    explainer, data = cx.Explainer.load(folder), cx.make_trains(300, seed=77) if "trains" in name else fashion[1]
    assert ((explainer.predict(data.images)["classes"] >= 0.5) == data.labels(explainer.classes)).mean() > 0.99
