"""How large is the report, and how long does it take to write and to open? Times are CPU seconds.

`signs` is the colour-blind network on the test signs. `many names` is made up: each of 200 classes is defined by three
of 300 concepts, and each concept lights one square of a noisy picture. Audits are on 60 images, and are not timed.
"""

import time
from pathlib import Path

import keras
import numpy as np
from measuring import flags, save, sized

# isort: split
from browser import browser_page
from common import WORK
from signs import load_signs

import cadnn_xai as cx
from cadnn_xai.audit.evaluate import audit_of, subject_of
from cadnn_xai.audit.exhibits.content import choose_exhibits
from cadnn_xai.report.page import write_report

CLASSES, CONCEPTS, TRAINING, AUDITED = sized(200, 10), sized(300, 30), sized(2_000, 200), 60


def signs() -> tuple[cx.Explainer, cx.ConceptDataset]:
    train, test = load_signs(folder)
    return cx.fit_mappings(keras.saving.load_model(folder / "colour-blind.keras"), train.at_most(2_500, 0)), test


def many_names() -> tuple[cx.Explainer, cx.ConceptDataset]:
    rng, third = np.random.default_rng(settings.seed), CONCEPTS // 3
    parts = np.column_stack([rng.permutation(CLASSES) % third + third * part for part in range(3)])
    axioms = [
        f"EquivalentClasses(:Kind{k} ObjectIntersectionOf({' '.join(f':Part{m}' for m in defining)}))"
        for k, defining in enumerate(parts)
    ]
    (work / "many.ofn").write_text(f"Prefix(:=<http://example.org/many#>) Ontology({' '.join(axioms)})")
    kinds = rng.integers(CLASSES, size=TRAINING + settings.images)
    lit = (parts[kinds][..., None] == np.arange(CONCEPTS)).any(axis=1)
    squares = np.kron(lit.reshape(-1, 15, CONCEPTS // 15), np.ones((2, 2)))
    data = cx.ConceptDataset(
        (150 * squares + rng.integers(100, size=squares.shape)).astype(np.uint8),
        ontology=work / "many.ofn",
        classes=[f"Kind{k}" for k in range(CLASSES)],
        concepts=[f"Part{m}" for m in range(CONCEPTS)],
        class_labels=kinds,
        concept_labels=lit,
    )
    train, test = data.subset(slice(TRAINING)), data.subset(slice(TRAINING, None))
    return cx.fit_cadnn(train, backbone="mlp", epochs=sized(40, 2), batch_size=32), test


def seconds_to_open(report: Path) -> float:
    with browser_page() as page:
        page.goto(report.as_uri(), timeout=0)
        page.wait_for_selector("body[data-ready]")
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable")
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")


def measured(name: str, explainer: cx.Explainer, data: cx.ConceptDataset) -> dict:
    (output := work / name).mkdir(exist_ok=True)
    audited = data.at_most(AUDITED, 0)
    subject = subject_of(explainer, audited, None, time_limit=2)
    audit, scored = audit_of(subject), subject.scored.data
    results = {"title": name, "seeds": [settings.seed], "methods": {name: [audit]}}
    start = time.process_time()
    write_report(output, results, choose_exhibits(results, {name: explainer}, scored, browsed=data))
    return {
        "classes": len(explainer.classes),
        "concepts": len(explainer.concepts),
        "images": len(data),
        "seconds_to_write": time.process_time() - start,
        "megabytes": (output / "report.html").stat().st_size / 1e6,
        "seconds_to_open": seconds_to_open(output / "report.html"),
    }


if __name__ == "__main__":
    settings = flags(__doc__, data="data/signs", work=str(WORK / "report-size"), images=1_000, seed=0)
    folder, work = (Path(vars(settings).pop(name)) for name in ("data", "work"))
    work.mkdir(parents=True, exist_ok=True)
    results = {}
    for name, make in (("signs", signs), ("many names", many_names)):
        results[name] = measured(name, *make())
        save("benchmark_report_size", settings, results)
