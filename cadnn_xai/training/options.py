"""How a network is trained. Python's keywords, the flags and a sweep's keys all come from this one statement.

It imports neither TensorFlow nor NumPy, since `--help` reads it.
"""

import functools
import inspect
import math
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, TypeVar, cast

from ..errors import InputError, require_choice, suggest

if TYPE_CHECKING:
    import keras

RESNET_STAGES = 4
AUGMENTATIONS = ("mirror", "turn", "shift", "light")
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """Any value passes."""

    default: Any
    help: str

    def check(self, name: str, value: Any) -> None:
        pass


@dataclass(frozen=True)
class Number(Option):
    """From `least` to `most`. Without `least`, above 0."""

    whole: bool = False
    least: int | None = None
    most: int | None = None

    def check(self, name: str, value: Any) -> None:
        if value is None and self.default is None:
            return
        if not isinstance(value, Integral if self.whole else Real):
            raise InputError(f"{name} must be a {'whole ' * self.whole}number, but it is {value!r}.")
        number = float(cast(Real, value))
        if not (number > 0 if self.least is None else number >= self.least) or number > (self.most or math.inf):
            lower = "above 0" if self.least is None else f"at least {self.least}"
            upper = f" and at most {self.most}" if self.most else ""
            raise InputError(f"{name} must be {lower}{upper}, but it is {value}. {self.help}")


@dataclass(frozen=True)
class Names(Option):
    """Any number of `choices`."""

    choices: tuple[str, ...]

    def check(self, name: str, value: Any) -> None:
        if isinstance(value, str):
            raise InputError(f"{name} is a list of names, such as {value.split(',')}, not one string.")
        for choice in value:
            require_choice(f"value of {name}", choice, self.choices)


class TrainingOptions(TypedDict, total=False):
    backbone: Annotated[
        "str | keras.Model | None",
        Option(
            None,
            "The network that reads the image: mlp, cnn, deep-cnn, pooled-a, pooled-b or pooled-c; a pretrained "
            "ResNet to fine-tune, as hf://timm/resnet18.a1_in1k or a folder; another Hugging Face network, such as "
            "hf://facebook/dinov2-small, which stays frozen; or, except to compare methods, a Keras model. By default "
            "chosen by image size.",
        ),
    ]
    epochs: Annotated[
        int | None, Number(None, "Passes over the data. By default 8, or as many as make 600 steps.", whole=True)
    ]
    batch_size: Annotated[int, Number(64, "Images in each step.", whole=True)]
    learning_rate: Annotated[float, Number(3e-3, "Adam's highest rate.")]
    stages: Annotated[
        int,
        Number(
            RESNET_STAGES, "How many stages of a pretrained ResNet to use.", whole=True, least=1, most=RESNET_STAGES
        ),
    ]
    freeze: Annotated[
        int,
        Number(
            0, "How many of a pretrained ResNet's first stages stay fixed.", whole=True, least=0, most=RESNET_STAGES
        ),
    ]
    crop: Annotated[float, Number(1.0, "The central share of each side that the network looks at.", most=1)]
    augment: Annotated[
        Sequence[str],
        Names(
            (),
            f"Random changes to training images, which must leave every label true: {', '.join(AUGMENTATIONS)}.",
            AUGMENTATIONS,
        ),
    ]
    balance: Annotated[
        float,
        Number(
            0.0,
            "Weigh up rare values, whose probabilities then come out higher than their frequency. At 1, each value of "
            "an attribute counts alike. Try 0.5.",
            least=0,
            most=1,
        ),
    ]


TRAINING_OPTIONS: dict[str, Option] = {
    name: annotation.__metadata__[0] for name, annotation in TrainingOptions.__annotations__.items()
}


def completed(given: Mapping[str, Any]) -> TrainingOptions:
    """The training options among `given`, checked, and the defaults of the rest."""
    values = {name: given.get(name, option.default) for name, option in TRAINING_OPTIONS.items()}
    for name, option in TRAINING_OPTIONS.items():
        option.check(name, values[name])
    return cast(TrainingOptions, values)


def takes_training_options(function: Function) -> Function:
    """For a function that ends in `**training`. It gets every option, checked, and `help` shows each of them.

    Their help takes the place of the docstring's line for `training`.
    """
    signature = inspect.signature(function)
    *parameters, _ = signature.parameters.values()
    for name, option in TRAINING_OPTIONS.items():
        kind = TrainingOptions.__annotations__[name].__origin__
        kind = getattr(kind, "__forward_arg__", kind)
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=kind)
        )
    signature = signature.replace(parameters=parameters)

    @functools.wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords:
            if name not in signature.parameters:
                raise TypeError(f"{function.__name__}() has no option {name!r}.{suggest(name, signature.parameters)}")
        return function(*arguments, **{**keywords, **completed(keywords)})

    described = "\n".join(
        textwrap.fill(f"{name}: {option.help}", 116, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, option in TRAINING_OPTIONS.items()
    )
    checked.__doc__ = re.sub(r"(?m)^    training: .*$", described, inspect.getdoc(function) or "")
    checked.__signature__ = signature  # type: ignore[attr-defined]
    return cast(Function, checked)
