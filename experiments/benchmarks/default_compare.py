"""The default `cadnn-xai compare`: its time and memory, its audit, and its SavedModels on the official test images."""

import json
import tempfile
from pathlib import Path

import numpy as np
from measuring import cadnn_xai, flags, save, sized

import cadnn_xai as cx

TOY = ("--backbone", "mlp", "--epochs", 1, "--label-budget", 200)


def by_reading(explainer: "cx.Explainer") -> dict:
    """The shares that are justified, and justified only by true observations, with three reasons under each reading."""
    from cadnn_xai.audit.justifications import justification_shares

    test, readings = cx.load_fashion_mnist()[1], {}
    for reading in ("threshold", "joint"):
        explanations = explainer.explain(test.images, reading=reading)
        shares = justification_shares(explanations, explainer.concepts, test.labels(explainer.concepts))
        readings[reading] = [shares["statuses"]["justified"], shares["categories"]["all_correct"]]
    return readings


if __name__ == "__main__":
    settings = flags(__doc__, seed=0, keep="")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(vars(settings).pop("keep") or name)
        results: dict = cadnn_xai("compare", *sized((), TOY), "--seed", settings.seed, "-o", folder)
        results["help"] = min(cadnn_xai("--help")["seconds"] for _ in range(3))
        import tensorflow as tf

        from cadnn_xai.report.summary import summary_rows

        audits = json.loads((folder / "results.json").read_text())["methods"]
        results["summary"] = summary_rows(audits)
        results["readings"] = {method: by_reading(cx.Explainer.load(folder / method)) for method in audits}
        test = cx.load_fashion_mnist(full=sized(True, False))[1]
        for method in audits:
            model = tf.saved_model.load(folder / method / "saved_model")
            scores = [
                model.signatures["serving_default"](images=tf.constant(part, tf.float32))
                for part in np.split(test.images, 20)
            ]
            results[method] = {
                key: (np.concatenate([part[key] for part in scores]).argmax(1) == labels.argmax(1)).mean()
                for key, labels in (("classes", test.class_labels), ("concepts", test.concept_labels))
            }
    save("benchmark_default_compare", settings, results)
