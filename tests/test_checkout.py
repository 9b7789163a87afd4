"""A checkout works on Windows too, and a wheel of it lacks nothing."""

import configparser
import shutil
import subprocess

import pytest
from helpers import ROOT

from cadnn_xai.manifest import read_manifest


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_saved_explainers_keep_their_checksums_where_git_converts_line_endings(tmp_path, monkeypatch):
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):  # a git hook sets them to the real repository
        monkeypatch.delenv(name, raising=False)
    shutil.copytree(ROOT / "tests/promises/format-1/cadnn", tmp_path / "model")
    shutil.copy(ROOT / ".gitattributes", tmp_path)
    for arguments in (["init"], ["add", "."], ["checkout-index", "--all", "--prefix=windows/"]):
        subprocess.run(["git", "-c", "core.autocrlf=true", *arguments], cwd=tmp_path, check=True, capture_output=True)
    assert read_manifest(tmp_path / "windows/model")["classes"] == ["Alarm"]


def test_a_wheel_gets_every_file_of_the_package():
    """The other tests run in the checkout, where a file that the wheel leaves out is never missed."""
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    package = ROOT / "cadnn_xai"
    patterns = setup["options.package_data"]["cadnn_xai"].split()
    data = {path for pattern in patterns for path in package.glob(pattern)}
    folders = {path.parent for path in package.rglob("__init__.py")}
    assert all(folder.parent in folders for folder in folders - {package})
    files = {path for path in package.rglob("[!.]*") if path.is_file() and "__pycache__" not in path.parts}
    assert {path for path in files - data if path.suffix != ".py" or path.parent not in folders} == set()
    assert all(any(package.glob(pattern)) for pattern in patterns)


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(("system", "folder"), [("Windows_NT", "Scripts"), ("", "bin")])
def test_make_finds_the_environments_programs(system, folder):
    command = ["make", "--dry-run", "compare", f"OS={system}", "VENV=elsewhere"]
    assert f"elsewhere/{folder}/cadnn-xai compare" in subprocess.check_output(command, cwd=ROOT, text=True)
