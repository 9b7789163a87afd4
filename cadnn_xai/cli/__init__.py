"""The `cadnn-xai` command. A verb imports what it needs only when it runs, so that `--help` is quick."""

import errno
import gc
import logging
import os
import platform
import sys
import tempfile
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from ..errors import InputError, InputWarning
from . import (
    check,
    compare,
    data,
    discover,
    evaluate,
    explain,
    export,
    graft,
    inspect,
    justify,
    ontology,
    shortcuts,
    sweep,
    train,
)
from . import map as map_verb
from .shared.help import Verbs

_SECTIONS = {
    "1. Check any classifier": [check.command, shortcuts.command],
    "2. Name its concepts": [discover.command, ontology.command],
    "3. Make an explainer": [map_verb.command, graft.command, train.command],
    "Use the explainer": [evaluate.command, explain.command, export.command],
    "Prepare files": [inspect.command, data.command],
    "Choose a method": [compare.command, sweep.command],
    "Reason without a network": [justify.command],
}


@click.group(
    cls=Verbs,
    sections=_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120, "show_default": True},
)
@click.version_option(package_name="cadnn-xai")
def verbs() -> None:
    """Explain image classifiers in terms of an OWL ontology.

    Results go to stdout and progress to stderr. The exit code is 0 if it ran, 2 for bad input, 3 for a finding
    as bad as --fail-on, and 1 otherwise.
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a verb, and return its exit code."""
    log, handler = logging.getLogger("cadnn_xai"), logging.StreamHandler()
    level, shown = log.level, set()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False  # TensorFlow gives the root logger a handler, which would repeat each line

    def show(message: Any, category: type[Warning], *_: Any) -> None:
        if issubclass(category, InputWarning) and str(message) not in shown:  # others are about libraries' internals
            shown.add(str(message))
            click.echo(f"Warning: {message}", err=True)

    try:
        with warnings.catch_warnings(action="always", category=InputWarning):
            warnings.showwarning = show  # type: ignore[assignment]
            return int(verbs.main(arguments, prog_name="cadnn-xai", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return 2
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        return 2
    except click.Abort:
        click.echo("Interrupted.", err=True)
        return 1
    except OSError as error:
        from ..io.files import WriteFailed

        # Our own writes name their file, so one that does not was a library's, or went to a redirected stdout.
        no_room = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        unnamed = no_room and not isinstance(error, WriteFailed) and not error.filename
        place = f"The standard output, or a temporary file in {tempfile.gettempdir()}, cannot be written: "
        click.echo(f"Error: {place * unnamed}{error}", err=True)
        return 1
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = True


def configure_tensorflow() -> None:
    """It reads these as it is imported."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if platform.machine() == "x86_64":  # TensorFlow leaves it off on older processors, where it is quicker too
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ["KERAS_BACKEND"] = "tensorflow"


def main() -> NoReturn:
    configure_tensorflow()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # the default spends a tenth of a run on walking axioms and the reasoner's caches
    code = run()
    gc.freeze()  # or Python would walk them all again as it exits
    sys.exit(code)
