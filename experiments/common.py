"""What every experiment shares: its flags, and a result file that records its commit, seeds and hardware.

With CADNN_XAI_TOY naming a folder, a script writes there in place of the repository, and shrinks the sizes that its
flags do not set. That shows whether it still runs. Its figures then mean nothing.
"""

import argparse
import json
import logging
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
_TOY = os.environ.get("CADNN_XAI_TOY")
OUTPUT = Path(_TOY).resolve() if _TOY else ROOT
if _TOY and OUTPUT == ROOT:
    raise SystemExit("CADNN_XAI_TOY names the repository, whose results a toy run would replace. Name another folder.")
WORK = OUTPUT / "out"  # what a run goes on from, so a real run must not meet a toy's there
RESULTS = OUTPUT / "experiments" / "results"
FIGURES = OUTPUT / "docs" / "figures"
for _folder in (RESULTS, FIGURES):
    _folder.mkdir(parents=True, exist_ok=True)
Size = TypeVar("Size")


def revision(checkout: Path) -> dict[str, Any]:
    """The commit, and whether any tracked or new file differs from it. Results and figures are output, not cause."""

    def git(*arguments: str) -> str | None:
        done = subprocess.run(["git", *arguments], cwd=checkout, capture_output=True, text=True)
        return None if done.returncode else done.stdout.strip()

    changes = git("status", "--porcelain", "--untracked-files=normal", "--", ":!experiments/results", ":!docs/figures")
    return {"commit": git("describe", "--always"), "dirty": None if changes is None else bool(changes)}


_STARTED = time.monotonic()
_revision = revision(ROOT)
_resumed_minutes = 0.0


def sized(full: Size, toy: Size) -> Size:
    return toy if _TOY else full


def flags(description: str | None, **defaults: Any) -> argparse.Namespace:
    """A flag for each default, and progress on stderr."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in defaults.items():
        many = isinstance(default, list)
        kind = type(default[0] if many else default)
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, default=default, nargs="+" if many else None,
                            help=f"default: {default}")  # fmt: skip
    logger = logging.getLogger("cadnn_xai")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    return parser.parse_args()


def hardware() -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    cpu = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    return {
        "processor": cpu.get("model name", platform.processor()),
        # A virtual machine gives several generations one name, and they differ in speed and in rounding.
        **{key.replace(" ", "_"): cpu[key] for key in ("cpu family", "model") if key in cpu},
        "cores": len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        "python": platform.python_version(),
        **{name: version(name) for name in ("tensorflow", "keras")},
    }


def save(name: str, settings: argparse.Namespace, results: Any) -> None:
    """Write results/NAME.json. Call it after each part, so that an interruption loses little."""
    script = Path(sys.argv[0]).resolve().relative_to(ROOT).as_posix()
    content = {
        "script": script,
        **_revision,
        "settings": vars(settings),
        "hardware": hardware(),
        "minutes": round(_resumed_minutes + (time.monotonic() - _STARTED) / 60, 1),
        "results": results,
    }
    text = json.dumps(content, indent=1, default=lambda value: value.tolist())
    (RESULTS / f"{name}.json").write_text(text + "\n")


def resumed(name: str, settings: argparse.Namespace) -> dict[str, Any]:
    """With CADNN_XAI_RESUME set, the parts that a run with these settings, hardware and versions has saved."""
    global _resumed_minutes
    if not os.environ.get("CADNN_XAI_RESUME"):
        return {}
    earlier = json.loads((RESULTS / f"{name}.json").read_text())
    for part, now in (("settings", vars(settings)), ("hardware", hardware())):
        if earlier[part] != now:
            raise SystemExit(f"{name}.json has other {part}. Unset CADNN_XAI_RESUME to start again.")
    _resumed_minutes = earlier["minutes"]
    if earlier.get("dirty") or earlier["commit"] != _revision["commit"]:
        _revision["dirty"] = True  # the result is not wholly that of the commit it names
    return earlier["results"]


def load(name: str) -> Any:
    return json.loads((RESULTS / f"{name}.json").read_text())["results"]


def spread(values: Sequence[float]) -> dict[str, Any]:
    """The mean and the sample standard deviation over repetitions."""
    deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "sd": deviation, "values": [round(float(value), 5) for value in values]}


def over_seeds(count: int, run: Callable[[int], dict[str, Any]]) -> dict[str, Any]:
    """Run with seeds 0, 1, ..., and give the spread of each figure. Anything that is not a number is listed."""
    runs = [run(seed) for seed in range(count)]
    columns = {key: [figures[key] for figures in runs] for key in runs[0]}
    return {key: spread(values) if all(np.isscalar(v) for v in values) else values for key, values in columns.items()}


def balanced_accuracy(probabilities: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean([((probabilities >= 0.5) == side)[labels == side].mean() for side in (0, 1)]))
