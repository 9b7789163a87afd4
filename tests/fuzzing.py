"""A seeded mutation fuzz: a parser gives a result or an InputError for each input, under a cap on time and memory.

    def test_tables(tmp_path):
        fuzz(read_labels, tmp_path / "labels.csv", b"image,label\\na.png,1\\n")

CADNN_XAI_FUZZ_EXAMPLES sets how many inputs each call tries. `pytest -s` shows how many were read and refused.
"""

import os
import random
import re
import signal
import sys
import time
import warnings
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from cadnn_xai.errors import InputError, InputWarning

resource = pytest.importorskip("resource", reason="the caps need POSIX")

EXAMPLES = int(os.environ.get("CADNN_XAI_FUZZ_EXAMPLES", 60))
MOST_SECONDS = 20  # of this process's CPU, so that a busy machine fails nothing
MOST_BYTES = 500 << 20
_WORD = re.compile(rb'"[^"\n]*"|[\w.:#/-]+')
_PIECES = [
    *(bytes([byte]) for byte in b"\0\r\n\t\"',;:=<>()[]{}#&%\\-./ \xff"),
    *(b"", b'""', b"[]", b"{}", b"null", b"true", b"0", b"-1", b"nan", b"1e999", b"4000000000", b"9" * 5_000),
    *(b"(" * 2_000, b"[" * 2_000, b" " * 20_000, "é²\u202e".encode(), rb"\ud800"),
]


def _mutated(data, rng):
    """Changes to whole words and lines get past a parser's first checks, where changes to bytes seldom do."""
    start = rng.randint(0, len(data))
    words, lines = list(_WORD.finditer(data)), data.splitlines(keepends=True)
    match rng.choice(["bytes", "word", "word", "line"]) if words else "bytes":
        case "word":
            word = rng.choice(words)
            new = rng.choice(_PIECES) if rng.random() < 0.4 else rng.choice(words)[0]
            return data[: word.start()] + new + data[word.end() :]
        case "line":
            line = lines.pop(rng.randrange(len(lines)))
            for _ in range(rng.randint(0, 2)):
                lines.insert(rng.randint(0, len(lines)), line)
            return b"".join(lines)
    piece = rng.choice(_PIECES) if rng.random() < 0.7 else rng.randbytes(rng.randint(1, 3))
    return data[:start] + piece + data[start + rng.choice([0, 0, 1, 3, 12, len(data)]) :]


def damaged(*good):
    """Copies of the good inputs, each with one to three faults. They are the same on every run."""
    rng = random.Random(0)
    for _ in range(EXAMPLES):
        data = rng.choice(good)
        for _ in range(rng.randint(1, 3)):
            data = _mutated(data, rng)
        yield data


def _peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@contextmanager
def capped(seconds=MOST_SECONDS, most_bytes=MOST_BYTES):
    """Fail the test as soon as the block passes either cap."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak of earlier tests
    start, peak = time.process_time(), _peak_bytes()

    def check(*_):
        if time.process_time() - start > seconds:
            pytest.fail(f"one input took over {seconds} s")
        if _peak_bytes() - peak > most_bytes:
            pytest.fail(f"one input took over {most_bytes >> 20} MB")

    earlier = signal.signal(signal.SIGPROF, check)
    signal.setitimer(signal.ITIMER_PROF, 0.1, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)
    check()


def fuzz_bytes(read, *good, naming=""):
    """`read` takes bytes, and may assert things of its result. Each refusal must hold the text `naming`."""
    outcomes = Counter(read=0, refused=0)
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        for data in good:
            read(data)  # if these were refused, the fuzz would test nothing
        for data in damaged(*good):
            try:
                with capped():
                    read(data)
                outcomes["read"] += 1
            except InputError as error:
                assert naming in str(error), f"The input was {data!r}"
                outcomes["refused"] += 1
            except BaseException as error:  # a panic in a Rust library is no Exception
                error.add_note(f"The input was {data!r}")
                raise
    print(dict(outcomes))


def fuzz(read, path, *good, naming=None):
    """Each input is written to `path`, which `read` takes. Each refusal must name that path, or else `naming`."""

    def write_and_read(data):
        path.write_bytes(data)
        read(path)

    fuzz_bytes(write_and_read, *good, naming=str(path if naming is None else naming))
