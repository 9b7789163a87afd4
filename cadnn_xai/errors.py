"""The error and the warning that bad or doubtful input raises."""

import difflib
import warnings
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from numbers import Integral

_MOST_LISTED = 10


class InputError(ValueError):
    """Input that cannot be used. The message gives the place, the cause and the remedy.

    >>> import cadnn_xai as cx
    >>> try:
    ...     cx.make_trains(0)
    ... except cx.InputError as error:
    ...     print(error)
    count must be above 0, but it is 0.
    """


class InputWarning(UserWarning):
    """Input that can be used, but may not mean what its author intended. A strict script can make it an error:

    >>> import warnings, cadnn_xai as cx
    >>> with warnings.catch_warnings(action="error", category=cx.InputWarning):
    ...     trains = cx.make_trains(2)
    """


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)


def listing(items: Iterable[object]) -> str:
    """Join items for a message, cutting a long list short."""
    texts = [str(item) for item in items]
    rest = len(texts) - _MOST_LISTED
    return ", ".join(texts[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def said(error: BaseException, most: int = 300) -> str:
    """The start of a library's message, on one line."""
    return " ".join(str(error).split())[:most]


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the known names nearest to `name`, or nothing."""
    by_case = {candidate.casefold(): candidate for candidate in known}
    near = difflib.get_close_matches(name.casefold(), by_case, n=3, cutoff=0.7)
    return f" Did you mean {' or '.join(repr(by_case[match]) for match in near)}?" if near else ""


def require_choice(what: str, value: str, choices: Iterable[str]) -> None:
    options = list(choices)
    if value not in options:
        raise InputError(f"Unknown {what} {value!r}.{suggest(str(value), options)} Choose from: {listing(options)}.")


def require_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not value > 0:
            raise InputError(f"{name} must be above 0, but it is {value}.")


def require_seed(seed: int) -> None:
    if not (isinstance(seed, Integral) and 0 <= seed < 2**31):
        raise InputError(f"A seed is a whole number from 0 to {2**31 - 1:,}, but it is {seed!r}.")


def require_extra(what: object, extra: str, *modules: str) -> None:
    for module in modules:
        try:
            is_present = find_spec(module) is not None
        except ImportError:
            is_present = False
        if not is_present:
            raise InputError(
                f"{what}: needs {module}, which is in the extra {extra!r}. Install it with: pip install "
                f"'cadnn-xai[{extra}]'"
            )


def raise_all(place: object, problems: Sequence[str]) -> None:
    """Report every problem at once, so that the user mends them in one go."""
    if len(problems) == 1:
        raise InputError(f"{place}: {problems[0]}")
    if problems:
        raise InputError(f"{place} has {len(problems)} problems:\n" + "\n".join(f"- {text}" for text in problems))
