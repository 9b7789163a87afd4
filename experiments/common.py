"""What every experiment shares: its flags, and a result file that records its commit, seeds and hardware."""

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
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "experiments" / "results"
FIGURES = ROOT / "docs" / "figures"
_STARTED = time.monotonic()
_COMMIT = subprocess.run(["git", "describe", "--always"], cwd=ROOT, capture_output=True, text=True).stdout.strip()
_resumed_minutes = 0.0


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
        "commit": _COMMIT,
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
