"""`explain` on a published model, against PyTorch's bare forward pass, in turns and on the same cores.

Ours reads the files, and gives concepts, unfamiliarity and reasons. PyTorch gets tensors that are ready, in the batch
size that suits it best. Then one image is explained by a new process, from start to exit. Medians, in wall time.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import transformers
from measuring import cadnn_xai, flags, save

import cadnn_xai as cx

from birds import bird_tables  # isort: skip
from common import WORK  # isort: skip

BATCH_SIZES = (1, 8, 32)


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


@torch.inference_mode()
def forward(model: torch.nn.Module, inputs: torch.Tensor, size: int) -> None:
    for batch in inputs.split(size):
        model(batch)


if __name__ == "__main__":
    settings = flags(__doc__, data="data/birds", model="hf://microsoft/resnet-50", images=96, rounds=3)
    tables = bird_tables(Path(vars(settings).pop("data")), WORK / "birds")
    train, test = (
        cx.load_dataset(table, ontology=WORK / "birds/ontology.owl", class_column="bird") for table in tables
    )
    if not (folder := WORK / "published" / Path(settings.model).name / "explainer").is_dir():
        cx.fit_mappings(settings.model, train).save(folder)
    explainer, files = cx.Explainer.load(folder), test.files[: settings.images].tolist()
    model = transformers.AutoModelForImageClassification.from_pretrained(settings.model.removeprefix("hf://"))
    inputs = torch.tensor(explainer.pixels(files) / 127.5 - 1, dtype=torch.float32).permute(0, 3, 1, 2).contiguous()
    jobs = {"explain": lambda: [answer.to_dict() for answer in explainer.stream(files)]}
    jobs |= {f"pytorch, {size}": partial(forward, model, inputs, size) for size in BATCH_SIZES}
    rounds = [{name: seconds(job) for name, job in jobs.items()} for _ in range(1 + settings.rounds)][1:]
    times = {name: round(1000 * statistics.median(r[name] for r in rounds) / len(files), 1) for name in jobs}
    processes = [cadnn_xai("explain", folder, files[0]) for _ in range(2 * settings.rounds - 1)]
    results = {
        "milliseconds_an_image": times,
        "one_image": sorted(processes, key=lambda process: process["seconds"])[len(processes) // 2],
    }
    save("benchmark_onnx_explain", settings, results)
