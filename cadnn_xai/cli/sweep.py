from pathlib import Path

import click

from . import shared


@click.command("sweep")
@click.argument("config", type=shared.PATH)
@shared.output_option
@click.option(
    "--ray",
    "ray_address",
    is_flag=False,
    flag_value="local",
    metavar="[ADDRESS]",
    help="Run trials on Ray: on this machine, or on the cluster at ADDRESS.",
)
@shared.force_option
@shared.json_option
def command(config: Path, output: Path, ray_address: str | None, force: bool, as_json: bool) -> None:
    """Run a grid of methods, architectures, label budgets and seeds, from a TOML or JSON file.

    Run again, it goes on from the trials that it finished, and tries failed ones anew.
    """
    from ..study.grid import read_grid
    from ..study.resuming import check_resumable

    read_grid(config)
    check_resumable(output, force)
    shared.start_tensorflow()
    from ..study.sweep import sweep, sweep_rows

    with shared.results_only():
        trials = sweep(config, output, ray_address=ray_address, force=force)
    if as_json:
        for trial in trials:
            shared.emit(True, trial, "")
    else:
        click.echo(
            f"{shared.aligned_rows(sweep_rows(trials))}\n\nWrote table.csv, figure.png and results.json to {output}"
        )
