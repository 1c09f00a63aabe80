"""How the package tells its user that something is wrong, or worth knowing."""

import inspect
import math
import numbers
import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

EFFORT_LIMIT = 10_000


class InputError(ValueError):
    """The data, the features or an option cannot be used. The message names the cause."""


class Unclear(InputError):
    """No similarity data were recognised, so the table may hold something else."""


class Note(str):
    """A sentence about data or a result. Programs go by its `code`, as the wording may change."""

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        note = super().__new__(cls, text)
        note.code = code
        return note

    def __getnewargs__(self) -> Any:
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
        return getattr(self.args[0], "code", None) if self.args else None


def notify(*notices: Notice) -> None:
    """Issue each notice as a warning that points at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("bayesclust."):
        frame, level = frame.f_back, level + 1
    for notice in notices:
        warnings.warn(BayesclustWarning(notice), stacklevel=level)


def listed(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(count: int, noun: str) -> str:
    """Write "1 pair" or "1,200 pairs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_list(value: Any) -> list[Any]:
    """One value or several, as a list. A string is one value."""
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def as_entries(option: Any) -> list[Any]:
    """`as_list`, for an option that may be left out."""
    return [] if option is None else as_list(option)


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def check_positive(name: str, value: Any) -> float:
    if not is_number(value) or value <= 0:
        raise InputError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def check_count(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_choice(name: str, value: Any, choices: Iterable[str]) -> str:
    options = list(choices)
    if not isinstance(value, str) or value.lower() not in options:
        raise InputError(f"{name} must be one of {listed(options, len(options))}, not {value!r}.")
    return value.lower()


def check_probability(name: str, value: Any, *, ends: bool = False) -> float:
    if not is_number(value) or not (0 <= value <= 1 if ends else 0 < value < 1):
        raise InputError(f"{name} must lie between 0 and 1, not {value!r}.")
    return float(value)


def check_effort(effort: Any) -> float:
    if check_positive("effort", effort) > EFFORT_LIMIT:
        raise InputError(f"effort is limited to {EFFORT_LIMIT:,}, but is {effort:g}.")
    return float(effort)


def check_jobs(n_jobs: Any) -> int | None:
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}.")
    return None if n_jobs is None else int(n_jobs)
