"""How the package tells its user that something is wrong, or worth knowing."""

import inspect
import math
import numbers
import warnings
from collections.abc import Iterable
from typing import Any, Self, TypeGuard

import numpy as np

EFFORT_LIMIT = 10_000


class InputError(ValueError):
    """The data, the features or an option cannot be used. The message names the cause."""


class TooLargeError(InputError):
    """The data are past the limit of one method, which other results can do without."""


class Unclear(InputError):
    """No similarity data were recognised, so the table may hold something else."""


class Note(str):
    """A sentence about data or a result. Programs go by its `code`, as the wording may change."""

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        note = super().__new__(cls, text)
        note.code = code
        return note

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)


class Notice(Note):
    """The result is right, but its user must still know this. It is issued as a warning."""


class Remark(Note):
    """A line in the description of what was read."""


class Doubt(Note):
    """A reason to stop reading, unless the user passes its code as `accept`."""


class BayesclustWarning(UserWarning):
    """A notice: the result stands, but there is something to know about it."""

    @property
    def code(self) -> str | None:
        if not self.args:
            return None
        return getattr(self.args[0], "code", None)


def notify(*notices: Notice) -> None:
    """Issue each notice as a warning that points at the user's own line."""
    frame = inspect.currentframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("bayesclust."):
        frame = frame.f_back
        level += 1
    for notice in notices:
        warnings.warn(BayesclustWarning(notice), stacklevel=level)


def listed(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(str(name)) for name in names]
    text = ", ".join(quoted[:most])
    if len(quoted) > most:
        text += f" and {len(quoted) - most} more"
    return text


def counted(count: int, noun: str) -> str:
    """Write "1 pair" or "1,200 pairs"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def as_list(value: Any) -> list[Any]:
    """One value or several, as a list. A string is one value."""
    if np.iterable(value) and not isinstance(value, str):
        return list(value)
    return [value]


def as_entries(option: object) -> list[Any]:
    """`as_list`, for an option that may be left out."""
    return [] if option is None else as_list(option)


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def check_positive(name: str, value: object) -> float:
    if not is_number(value) or value <= 0:
        raise InputError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def check_count(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_choice(name: str, value: object, choices: Iterable[str]) -> str:
    options = list(choices)
    if not isinstance(value, str) or value.lower() not in options:
        raise InputError(f"{name} must be one of {listed(options, len(options))}, not {value!r}.")
    return value.lower()


def check_probability(name: str, value: object, *, ends: bool = False) -> float:
    """`ends` allows 0 and 1 themselves."""
    if is_number(value):
        is_inside = 0 < value < 1
        if is_inside or (ends and value in (0, 1)):
            return float(value)
    raise InputError(f"{name} must lie between 0 and 1, not {value!r}.")


def check_effort(effort: object) -> float:
    number = check_positive("effort", effort)
    if number > EFFORT_LIMIT:
        raise InputError(f"effort is limited to {EFFORT_LIMIT:,}, but is {number:g}.")
    return number


def check_jobs(n_jobs: object) -> int | None:
    if n_jobs is None:
        return None
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}.")
    return int(n_jobs)
