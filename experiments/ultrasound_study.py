"""The manual's ultrasound study. This only unpacks the data, runs the command, and records its results.json.

--folder holds BrEaST's workbook, and its images and masks in images.zip. The command is stopped once the folds are
pooled, before its slow checks. With --sensitivity, each fold chooses a threshold, and the record is
ultrasound_threshold.
"""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from common import WORK, flags, save, sized

COMMAND = (
    "compare --data {data} --class-column Classification --classes benign,malignant "
    "--ignore Tissue_composition,Signs,Symptoms --masks Mask_tumor_filename --crop-to-masks "
    "--backbone {backbone} --image-size {image_size} --folds {folds}"
)
KEPT = ("class_accuracy", "by_class", "concept_balanced_accuracy", "concept_auc_within_class", "statuses")
KEPT += ("categories", "follow_rate", "edited_follow_rate", "review")


def run(command: str, output: Path) -> None:
    arguments = [sys.executable, "-m", "cadnn_xai", *shlex.split(command), "-o", output]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            print(line, end="")
            if line.startswith("Wrote "):
                process.terminate()
                return
    raise SystemExit("The command ended before its folds were pooled.")


if __name__ == "__main__":
    settings = flags(
        __doc__,
        folder="data/ultrasound",
        backbone="hf://facebook/dinov2-small",
        image_size=112,
        folds=5,
        sensitivity=0.0,
    )
    source, data, wanted = Path(vars(settings).pop("folder")), WORK / "ultrasound" / "data", settings.sensitivity
    shutil.unpack_archive(source / "images.zip", data)
    shutil.copyfile(workbook := next(source.glob("*.xlsx")), data / workbook.name)
    name, part = ("ultrasound_threshold", "sensitivity") if wanted else ("ultrasound_study", "best class")
    command = COMMAND.format(data=shlex.quote(str(data)), **vars(settings)) + sized("", " --epochs 1")
    run(command + f" --sensitivity malignant={wanted}" * bool(wanted), data.parent / name)
    study = json.loads((data.parent / name / "results.json").read_text())
    methods = {method: {key: audit[key] for key in KEPT} for method, (audit,) in study["methods"].items()}
    save(name, settings, {part: {"methods": methods, **study["cross_validation"]}})
