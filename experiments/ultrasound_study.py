"""The manual's ultrasound study. This only unpacks the data, runs the command, and records its results.json.

--folder holds BrEaST's workbook, and its images and masks in images.zip. The second run asks for a sensitivity.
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
RUNS = {"best class": "", "sensitivity": "--sensitivity malignant=0.9"}
KEPT = ("trust", "class_accuracy", "by_class", "concept_balanced_accuracy", "concept_auc_within_class", "statuses")
KEPT += ("categories", "follow_rate", "edited_follow_rate", "review")

if __name__ == "__main__":
    settings = flags(__doc__, folder="data/ultrasound", backbone="hf://facebook/dinov2-small", image_size=112, folds=5)
    source, data, results = Path(vars(settings).pop("folder")), WORK / "ultrasound" / "data", {}
    shutil.unpack_archive(source / "images.zip", data)
    shutil.copyfile(workbook := next(source.glob("*.xlsx")), data / workbook.name)
    for name, options in RUNS.items():
        output = data.parent / name.replace(" ", "-")
        command = f"{COMMAND.format(data=shlex.quote(str(data)), **vars(settings))} {options} {sized('', '--epochs 1')}"
        subprocess.run([sys.executable, "-m", "cadnn_xai", *shlex.split(command), "-o", output], check=True)
        study = json.loads((output / "results.json").read_text())
        methods = {
            method: {key: audit[key] for key in KEPT}
            | {"findings": [f"{f['level']}: {f['text']}" for f in audit["findings"] if f["level"] != "note"]}
            for method, (audit,) in study["methods"].items()
        }
        results[name] = {"methods": methods, **study["cross_validation"]}
        save("ultrasound_study", settings, results)
