"""Time a whole process, and let benchmarks import what experiments share."""

import compileall
import os
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from common import ROOT, flags, save, sized

__all__ = ["cadnn_xai", "flags", "save", "sized"]


def cadnn_xai(*arguments: object, output: Path | None = None) -> dict[str, float]:
    """Run the command line in a new process. Its wall time includes all start-up."""
    compileall.compile_dir(ROOT / "cadnn_xai", quiet=1)  # as pip leaves it
    started = time.perf_counter()
    with open(output or os.devnull, "w") as sink:
        process = subprocess.Popen([sys.executable, "-m", "cadnn_xai", *map(str, arguments)], stdout=sink)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"cadnn-xai {arguments[0]} failed")
    return {
        "seconds": round(time.perf_counter() - started, 3),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 3),
        "megabytes": round(usage.ru_maxrss / 1024),
    }
