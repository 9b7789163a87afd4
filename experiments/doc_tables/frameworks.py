"""The tables of other frameworks' models in docs/results.md."""

from common import load

from .rows import Rows, cell, table, with_deviation


@table
def published_models() -> Rows:
    rows: Rows = [
        [
            "Model",
            "Largest gap in a class score",
            "Classes right, %",
            "Concepts, balanced %",
            "CPU minutes to map, and to audit",
        ]
    ]
    for name, model in load("published_models").items():
        minutes = (f"{model[key] / 60:.0f}" for key in ("map_cpu_seconds", "audit_cpu_seconds"))
        shares = (cell(model[key]) for key in ("class_accuracy", "concept_balanced_accuracy"))
        gap = f"{max(model['gap'], model['export_gap']):.6f}"
        rows.append([f"`{name.removeprefix('hf://')}`", gap, *shares, " and ".join(minutes)])
    return rows


@table
def frozen_backbone() -> Rows:
    rows: Rows = [
        ["Images and backbone", "Classes right, %", "Concepts, balanced %", "Follow rate, %", "CPU seconds to train"]
    ]
    for name, runs in load("frozen_backbone").items():
        shares = (with_deviation(runs[key]) for key in ("class_accuracy", "concept_balanced_accuracy", "follow_rate"))
        rows.append([name.capitalize(), *shares, f"{runs['cpu_seconds']['mean']:.0f}"])
    return rows


@table
def onnx_speed() -> Rows:
    results = load("benchmark_onnx_explain")
    times = dict(results["milliseconds_an_image"])
    return [
        ["Task", "Wall time"],
        ["Read, classify and explain", f"{times.pop('explain'):.0f} ms an image"],
        ["PyTorch's forward pass alone, at its best batch size", f"{min(times.values()):.0f} ms an image"],
        ["Explain one image, from start to exit", f"{results['one_image']['seconds']:.2f} s"],
    ]
