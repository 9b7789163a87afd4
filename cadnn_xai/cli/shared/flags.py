"""The one definition of each flag that several verbs take. Those for reading data are in `data_flags`."""

from typing import Any

import click

from ...backends.pixel_scales import PREPROCESSINGS
from ...training.options import TRAINING_OPTIONS, Names, Number, Option
from .help import Decorator, Section, flag, together
from .values import (
    PATH,
    POSITIVE,
    Levels,
    names,
    reasons,
    sensitivities,
    share_or_none,
)

json = flag(Section.GENERAL, "--json", "as_json", is_flag=True, help="Print JSON, one line per item.")
seed = flag(
    Section.GENERAL,
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    metavar="N",
    default=0,
    help="Seeds every random choice.",
)
force = flag(
    Section.GENERAL, "--force", is_flag=True, help="Write where there are files, replacing any of the same name."
)
unsafe = flag(
    Section.GENERAL,
    "--unsafe",
    is_flag=True,
    help="Turn off Keras's safe_mode, so that Python code in the model runs, such as a Lambda layer's.",
)
ray = flag(
    Section.GENERAL,
    "--ray",
    is_flag=False,
    flag_value="local",
    metavar="[ADDRESS]",
    help="Share out the work with Ray: over this machine's cores, or the cluster at ADDRESS.",
)
fail_on = flag(
    Section.GENERAL,
    "--fail-on",
    type=Levels(["serious", "look first", "doubt", "note"]),
    metavar="LEVEL",
    help='Exit with 3 if a finding is this bad or worse: serious, "look first", doubt or note.',
)
risk = click.option(
    "--risk",
    type=str,
    default="0.05",
    callback=share_or_none,
    metavar="SHARE|none",
    help="Of the answers that need no review, promise that at most this share have a wrong class or a false first "
    "reason. Images are held back to prove it. With none, all are used for the fit.",
)
sensitivity = click.option(
    "--sensitivity",
    multiple=True,
    callback=sensitivities,
    metavar="CLASS=SHARE",
    help="Choose the score from which CLASS is predicted, on the validation images, so as to find this share of it.",
)
time_limit = flag(
    Section.GENERAL,
    "--time-limit",
    type=POSITIVE,
    metavar="SECONDS",
    default=30.0,
    help="The longest that reasoning may take for one image.",
)


def output(
    help: str = "The folder to write.",
    *,
    required: bool = True,
    metavar: str = "DIR",
    section: Section = Section.GENERAL,
) -> Decorator:
    return flag(section, "-o", "--output", type=PATH, required=required, metavar=metavar, help=help)


def procedure(**meanings: str) -> Decorator:
    """Each method has procedures of its own. The first is the default."""
    listed = " ".join(f"{name} {meaning}." for name, meaning in meanings.items())
    return click.option(
        "--procedure", type=click.Choice(list(meanings)), default=next(iter(meanings)), help=f"How to fit. {listed}"
    )


def _training_flag(name: str, option: Option) -> Decorator:
    settings: dict[str, Any] = {"metavar": "NAME", "default": option.default}
    if isinstance(option, Names):
        settings = {"metavar": "A,B", "callback": lambda *given: names(*given) or option.default}
    elif isinstance(option, Number):
        bounds = click.IntRange if option.whole else click.FloatRange
        settings["type"] = bounds(option.least or 0, option.most, min_open=option.least is None)
        settings["metavar"] = "N" if option.whole else "X"
    return flag(Section.TRAINING, f"--{name.replace('_', '-')}", help=option.help, **settings)


training = together(*(_training_flag(name, option) for name, option in TRAINING_OPTIONS.items()))
edits = together(
    flag(
        Section.EDITS,
        "--edit",
        multiple=True,
        metavar='"NAME: A=false, B=true"',
        help="An edit of the picture, and what it does to concepts. NAME is grey, hue, brightness, contrast, blur, "
        "flip, flip-vertical, hide, or FILE.py:FUNCTION, which is run. May be repeated.",
    ),
    flag(
        Section.EDITS,
        "--pairs",
        type=PATH,
        metavar="TABLE",
        help="Pictures that you edited yourself, in the columns before, after and change.",
    ),
)
located = flag(
    Section.PLACES,
    "--located/--no-located",
    default=None,
    help="Whether to read each concept at its place. By default yes, if your labels say where the concepts are.",
)
model = together(
    flag(
        Section.MODEL,
        "--preprocessing",
        type=click.Choice(PREPROCESSINGS),
        metavar="NAME",
        help=f"What the model needs done to 0..255 pixels: {', '.join(PREPROCESSINGS)}. By default worked out.",
    ),
    flag(
        Section.MODEL,
        "--class-scores",
        type=click.Choice(["softmax", "sigmoid", "softmax-logits", "sigmoid-logits"]),
        help="What the model outputs. By default worked out.",
    ),
    flag(Section.MODEL, "--model-output", metavar="NAME", help="Which of a model's several outputs holds the classes."),
)

_AS_SAVED = " By default as the explainer was saved."


def reading(default: str | None = None) -> Decorator:
    return flag(
        Section.ANSWERS,
        "--reading",
        type=click.Choice(["threshold", "joint"]),
        default=default,
        help="How scores become true or false. threshold cuts each concept alone, as the mapping paper does. joint "
        "takes the most probable values that the ontology allows." + _AS_SAVED * (default is None),
    )


def answers(default_reading: str | None = None, default_reasons: str | None = None) -> Decorator:
    return together(
        flag(Section.ANSWERS, "--why-not", metavar="EXPR", help="Also say what rules out this class."),
        flag(
            Section.ANSWERS,
            "--reasons",
            default=default_reasons,
            callback=reasons,
            metavar="N|all",
            help="How many justifications to give, best first." + _AS_SAVED * (default_reasons is None),
        ),
        reading(default_reading),
    )
