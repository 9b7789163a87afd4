"""The three methods on equal terms, over seeds and budgets of concept labels.

It resumes if interrupted, and then records the minutes and hardware of the last part alone.
"""

import numpy as np
from common import FIGURES, ROOT, flags, save, spread

import cadnn_xai as cx
from cadnn_xai.report.summary import MEASURES

SETUPS = {"fashion-mnist": {"backbone": "mlp", "epochs": 8}, "trains": {"backbone": "pooled-a", "epochs": 5}}


def figures(audit: dict) -> dict[str, float]:
    found = {measure.title: measure.of([audit]) for measure in MEASURES}
    numbers = {title: estimate["value"] for title, estimate in found.items() if estimate}
    for question in ("decodable", "aligned"):
        if verdicts := [own[question]["verdict"] for own in audit["concepts"].values() if own[question]]:
            numbers[question] = np.mean([verdict == "yes" for verdict in verdicts])
    return numbers


if __name__ == "__main__":
    settings = flags(__doc__, data="fashion-mnist", seeds=[0, 1, 2, 3, 4], label_budgets=[50, 200, 1_000])
    vars(settings).update(SETUPS[settings.data])
    folder = ROOT / "data" / "sweeps" / settings.data
    runs: dict = {}
    for trial in cx.sweep({**vars(settings), "label_budgets": [*settings.label_budgets, "all"]}, folder):
        if trial["error"]:
            raise SystemExit(trial["error"])
        runs.setdefault(trial["label_budget"] or "all", {}).setdefault(trial["method"], []).append(
            figures(trial["audit"])
        )
    results = {
        budget: {
            method: {key: spread([run[key] for run in own]) for key in own[0] if all(key in run for run in own)}
            for method, own in methods.items()
        }
        for budget, methods in runs.items()
    }
    save(f"method_comparison_{settings.data.replace('-', '_')}", settings, results)
    (FIGURES / f"methods-{settings.data}.png").write_bytes((folder / "figure.png").read_bytes())
