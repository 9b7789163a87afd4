"""Ctrl-C is prompt, and neither it, a kill nor an error loses a result."""

import errno
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, count
from pathlib import Path

import pytest
from helpers import ROOT, functional

import cadnn_xai as cx
from cadnn_xai.io.files import staged
from cadnn_xai.manifest import read_manifest

KILLED_WHILE_REPLACING = """
import os, pathlib, sys
from cadnn_xai.io.files import staged
from cadnn_xai.manifest import write_manifest

left, replace = int(sys.argv[2]), pathlib.Path.replace

def replace_or_die(*paths):
    global left
    left -= 1
    return replace(*paths) if left >= 0 else os._exit(9)

with staged(sys.argv[1], force=True) as draft:
    for name in ("a", "z"):
        (draft / name).write_text(sys.argv[3])
    write_manifest(draft, {"version": sys.argv[3]})
    pathlib.Path.replace = replace_or_die
"""


def test_a_kill_at_any_rename_leaves_a_whole_version_that_the_error_points_to(tmp_path):
    def write(folder, renames, text):
        return subprocess.run([sys.executable, "-c", KILLED_WHILE_REPLACING, folder, str(renames), text]).returncode

    def version_in(folder):
        try:
            return read_manifest(folder)["version"]
        except cx.InputError as error:
            return error

    assert write(tmp_path / "old", 99, "old") == 0
    for renames in count():
        folder = shutil.copytree(tmp_path / "old", tmp_path / str(renames))
        if write(folder, renames, "new") == 0:
            break
        if (version := version_in(folder)) != "old":
            assert any(version_in(d) in ("old", "new") and str(d) in str(version) for d in folder.glob(".*.draft"))
    assert renames == 6 and version_in(folder) == "new" and not list(folder.glob(".*"))


def test_a_failed_rename_puts_the_old_files_back(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "z").mkdir()
    with pytest.raises(IsADirectoryError), staged(tmp_path, force=True) as draft:
        for name in ("a", "b", "z"):
            (draft / name).write_text("new")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "z"] and (tmp_path / "a").read_text() == "old"


@pytest.mark.parametrize(("exists", "force"), [(False, False), (True, False), (False, True), (True, True)])
def test_of_two_saves_at_once_one_wins_whole(tmp_path, monkeypatch, exists, force):
    folder, both_drafted, replace = tmp_path / "out", threading.Barrier(2), Path.replace
    if exists:
        folder.mkdir()
    monkeypatch.setattr(Path, "replace", lambda *paths: (time.sleep(0.003), replace(*paths))[1])

    def save(text):
        try:
            with staged(folder, force) as draft:
                for name in "abcdef":
                    (draft / name).write_text(text)
                both_drafted.wait(30)
        except cx.InputError:
            return None
        return text

    with ThreadPoolExecutor(2) as executor:
        saved = list(filter(None, executor.map(save, ["one", "two"])))
    contents = [path.read_text() for path in folder.iterdir()]
    assert len(saved) == 1 + force and contents in [[text] * 6 for text in saved]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_an_export_to_a_full_disk_says_so(tmp_path, monkeypatch):
    import tensorflow as tf

    explainer = cx.Explainer.load(ROOT / "tests/promises/format-1/cadnn")
    monkeypatch.setattr(tf.saved_model, "save", lambda *_, **__: tf.io.write_file("/dev/full", "x" * 100_000))
    with pytest.raises(OSError, match="out: the disk is full") as error:
        explainer.export(tmp_path / "out")
    assert error.value.errno == errno.ENOSPC and not list(tmp_path.iterdir())


INTERRUPTED_INSIDE = """
import os, signal, sys, threading, time
from cadnn_xai.cli import main

def interrupt(function):
    def inside():
        frame = sys._current_frames()[threading.main_thread().ident]
        while frame and frame.f_code.co_name != function:
            frame = frame.f_back
        return frame
    while not inside():
        time.sleep(0.05)
    time.sleep(1)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt, args=[sys.argv.pop(1)], daemon=True).start()
main()
"""


def interrupted(function, *arguments):
    """Without Ctrl-C the command would run for minutes, so the timeout only keeps a failure from hanging."""
    command = [sys.executable, "-c", INTERRUPTED_INSIDE, function, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100, cwd=ROOT)
    return done.returncode, done.stderr.splitlines()[-1]


def test_ctrl_c_stops_hermit(tmp_path):
    """Thirteen pigeons in twelve holes: a tableau needs billions of steps to refute it."""
    pigeons, holes = range(13), range(12)
    axioms = [f"SubClassOf(owl:Thing ObjectUnionOf({' '.join(f':P{p}H{h}' for h in holes)}))" for p in pigeons]
    axioms += [f"DisjointClasses(:P{a}H{h} :P{b}H{h})" for h in holes for a, b in combinations(pigeons, 2)]
    (tmp_path / "hard.ofn").write_text(functional("\n".join(axioms)))
    question = ("--target", "P0H0", "--observe", "P1H1", "--engine", "hermit", "--time-limit", 600)
    assert interrupted("_ask", "justify", tmp_path / "hard.ofn", *question) == (1, "Interrupted.")


@pytest.mark.slow
def test_ctrl_c_stops_training_and_writes_nothing(tmp_path):
    arguments = ("train", "--backbone", "mlp", "--epochs", 100_000, "-o", tmp_path / "new")
    assert interrupted("train_cadnn", *arguments) == (1, "Interrupted.") and not list(tmp_path.iterdir())


def test_the_next_write_clears_what_a_kill_left_but_not_a_live_draft(tmp_path):
    for renames in (99, 0):
        subprocess.run([sys.executable, "-c", KILLED_WHILE_REPLACING, tmp_path, str(renames), "old"])
    assert list(tmp_path.glob(".*.draft"))
    with staged(tmp_path, force=True) as live:
        with staged(tmp_path, force=True) as draft:
            (draft / "a").write_text("new")
        (live / "z").write_text("newer")
    assert not list(tmp_path.glob(".*")) and (tmp_path / "z").read_text() == "newer"


LIMITED_TO_SMALL_FILES = """
import resource, signal
from cadnn_xai.cli import main
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_failed_write_names_its_place(tmp_path):
    command = [sys.executable, "-B", "-c", LIMITED_TO_SMALL_FILES, "data", "trains", "--count", "2", "-o", "out"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1 and "out: cannot be written (File too large)" in done.stderr
    assert not list(tmp_path.iterdir())
