"""The options that say how a network is trained, which `train` and `compare` share."""

from collections.abc import Callable

import click

from . import shared

_OPTIONS = (
    click.option(
        "--stages", type=click.IntRange(1, 4), default=4, help="How many stages of a pretrained ResNet to use."
    ),
    click.option(
        "--freeze", type=click.IntRange(0, 4), default=0, help="How many of its first stages stay fixed. 4 is all."
    ),
    click.option(
        "--crop",
        type=click.FloatRange(0, 1, min_open=True),
        default=1.0,
        help="The central share of each side that the network looks at.",
    ),
    click.option(
        "--augment",
        callback=lambda *arguments: shared.names(*arguments) or (),
        metavar="A,B",
        help="Random changes that leave every label true: mirror, turn, shift, light.",
    ),
    click.option(
        "--balance",
        type=click.FloatRange(0, 1),
        default=0.0,
        help="Weigh up rare values. At 1, each value of an attribute counts alike. Try 0.5.",
    ),
    click.option("--epochs", type=shared.COUNT, help="By default 8, or more for a small data set."),
    click.option("--batch-size", type=shared.COUNT, default=64, help="Images in each step."),
    click.option(
        "--learning-rate", type=click.FloatRange(min=0, min_open=True), default=3e-3, help="Adam's highest rate."
    ),
)


def training_options(keras_file: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    backbone = click.option(
        "--backbone",
        metavar="NAME",
        help="mlp, cnn, deep-cnn, pooled-a, -b or -c; or a pretrained ResNet, as hf://timm/resnet18.a1_in1k or a folder"
        + "; or a Keras file" * keras_file
        + ". By default chosen by image size.",
    )

    def decorate(verb: Callable[..., None]) -> Callable[..., None]:
        for option in reversed((backbone, *_OPTIONS)):
            verb = option(verb)
        return verb

    return decorate
