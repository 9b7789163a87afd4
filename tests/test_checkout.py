"""A checkout works on Windows too."""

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


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(("system", "folder"), [("Windows_NT", "Scripts"), ("", "bin")])
def test_make_finds_the_environments_programs(system, folder):
    command = ["make", "--dry-run", "compare", f"OS={system}", "VENV=elsewhere"]
    assert f"elsewhere/{folder}/cadnn-xai compare" in subprocess.check_output(command, cwd=ROOT, text=True)
