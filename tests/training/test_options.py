"""The training options are stated once, and reach every function, verb and sweep."""

import inspect
import pydoc

import numpy as np
import pytest

import cadnn_xai as cx
from cadnn_xai.cli import verbs
from cadnn_xai.study.grid import read_grid
from cadnn_xai.training.options import completed

DEFAULTS = {"backbone": None, "stages": 4, "freeze": 0, "crop": 1.0, "augment": (), "balance": 0.0, "epochs": None}
DEFAULTS |= {"batch_size": 64, "learning_rate": 3e-3}
FUNCTIONS = ("fit_cadnn", "fit_classifier", "compare")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_shows_each_option_with_its_default(name):
    parameters, shown = inspect.signature(getattr(cx, name)).parameters, pydoc.render_doc(getattr(cx, name))
    assert {option: parameters[option].default for option in DEFAULTS} == DEFAULTS
    assert all(f"    {option}: " in shown for option in DEFAULTS) and "TrainingOptions" not in shown


@pytest.mark.parametrize("verb", ["train", "compare"])
def test_a_verb_and_a_sweep_have_the_same_defaults(verb):
    values = verbs.commands[verb].make_context(verb, ["-o", "out"]).params
    assert {option: values[option] for option in DEFAULTS} == read_grid({}).training == DEFAULTS


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(("wrong", "right"), [("epoch", "epochs"), ("validaton", "validation")])
def test_a_misspelt_keyword_is_answered_with_the_right_one(name, wrong, right):
    with pytest.raises(TypeError, match=f"{name}.* no option '{wrong}'. Did you mean '{right}'"):
        getattr(cx, name)(None, **{wrong: 1})


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("stages", 0, "at least 1 and at most 4"),
        ("freeze", 5, "at least 0 and at most 4"),
        ("crop", 70, "share of each side"),
        ("crop", 0, "above 0"),
        ("epochs", 0, "above 0"),
        ("epochs", 2.5, "whole number"),
        ("batch_size", "64", "whole number"),
        ("learning_rate", float("nan"), "above 0"),
    ],
)
def test_a_bad_value_is_refused_in_python_in_a_sweep_and_as_a_flag(option, value, cause, cli, tmp_path):
    with pytest.raises(cx.InputError, match=f"{option} .*{cause}"):
        cx.fit_classifier(None, **{option: value})
    with pytest.raises(cx.InputError, match=f"{option} .*{cause}"):
        read_grid({option: value})
    code, _, error = cli("train", "-o", tmp_path / "out", f"--{option.replace('_', '-')}", repr(value))
    assert code == 2 and option.replace("_", "-") in error.replace("_", "-")


def test_numbers_from_numpy_and_the_ends_of_each_range_pass():
    given = {"epochs": np.int64(1), "crop": np.float32(1), "balance": 1, "freeze": 4, "stages": 1}
    assert completed(given) == DEFAULTS | given
