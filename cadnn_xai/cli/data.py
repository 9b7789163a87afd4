from pathlib import Path

import click

from .shared import data_flags, flags
from .shared.help import Verb
from .shared.printing import emit
from .shared.values import COUNT


@click.command("data", cls=Verb, first=["--output", "--count"], example="trains --count 500 -o trains")
@click.argument("name", type=click.Choice(["fashion-mnist-sample", "fashion-mnist", "trains"]))
@flags.output()
@click.option("--count", type=COUNT, metavar="N", help="How many images. By default all of them, or 1,000 trains.")
@flags.seed
@click.option("--test", is_flag=True, help="Write Fashion-MNIST's test images, in place of its training images.")
@data_flags.of_source("images")
@flags.force
@flags.json
def command(
    name: str, output: Path, count: int | None, seed: int, test: bool, images: Path | None, force: bool, as_json: bool
) -> None:
    """Write a built-in data set as labels.csv, images and ontology.owl."""
    from ..data.builtin.trains.generator import make_trains
    from ..data.builtin.writing import write_dataset
    from ..data.dataset import ConceptDataset
    from ..data.sources import Source
    from ..io.files import check_destination, staged

    check_destination(output, force)
    data: ConceptDataset
    if name == "trains":
        if test or images:
            raise click.UsageError("--test and --images are for Fashion-MNIST. For other trains, give another --seed.")
        data = make_trains(count or 1_000, seed=seed)
    else:
        data = Source(name, images=images).split()[test]
        if count and count > len(data):
            raise click.UsageError(f"--count is {count:,}, but there are only {len(data):,} such images in {name}.")
        data = data.at_most(count or len(data), seed)
    with staged(output, force) as draft:
        write_dataset(data, draft)
    text = f"Wrote {len(data):,} images, labels.csv and ontology.owl to {output}"
    emit(as_json, {"output": str(output), "images": len(data)}, text)
