from pathlib import Path

import click

from .shared import flags
from .shared.help import Verb
from .shared.opening import start_tensorflow
from .shared.printing import aligned_rows, emit, results_only
from .shared.values import PATH


@click.command("sweep", cls=Verb, first=["--output", "--ray"], example="grid.toml -o swept")
@click.argument("config", type=PATH)
@flags.output()
@flags.ray
@flags.force
@flags.json
def command(config: Path, output: Path, ray: str | None, force: bool, as_json: bool) -> None:
    """Run a grid of methods, architectures, label budgets and seeds, from a TOML or JSON file.

    Run again, it goes on from the trials that it finished, and tries failed ones anew. With --force, it starts afresh.
    """
    from ..study.folder import study_folder
    from ..study.grid import read_grid

    read_grid(config)
    study_folder(output, force)
    start_tensorflow()
    from ..study.sweep import sweep, sweep_rows

    with results_only():
        trials = sweep(config, output, ray=ray, force=force)
    if as_json:
        for trial in trials:
            emit(True, trial, "")
    else:
        click.echo(f"{aligned_rows(sweep_rows(trials))}\n\nWrote table.csv, figure.png and results.json to {output}")
