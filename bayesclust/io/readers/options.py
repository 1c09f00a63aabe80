"""What the user said about the data, and how to say more."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from bayesclust.errors import InputError, as_list, is_number, listed

TRIANGLES = ("lower", "upper")
MATRICES = ("square", *TRIANGLES)
BY_ROW, BY_COLUMN, CARDS = "sortings-by-row", "sortings-by-column", "sortings-long"
TRIPLET_ROLES = ("anchor", "chosen", "other", "odd", "item3", "count")
ROLES = (
    *("item1", "item2", "pair", "value", "participant", "item", "pile", "group", "x", "y", "z"),
    *TRIPLET_ROLES,
)


@dataclass(frozen=True)
class Options:
    """The keywords of `read`, checked."""

    layout: str | None = None
    labels: str | None = None
    diagonal: bool | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    where: Mapping[str, list[str]] = field(default_factory=dict)
    recode: Mapping[str, str] = field(default_factory=dict)
    missing: float | None = None
    dissimilarity: bool | None = None
    sheet: str | None = None
    variable: str | None = None
    encoding: str | None = None
    is_part: bool = False  # of several files or sheets, so it need not hold every group or value

    @property
    def triangle(self) -> str | None:
        return self.layout if self.layout in TRIANGLES else None

    def for_part(self, noun: str) -> "Options":
        """With columns={"participant": "file"}, the file names its participant, and no column."""
        columns = {
            role: x for role, x in self.columns.items() if (role, x) != ("participant", noun)
        }
        return replace(self, columns=columns, is_part=True)


def check_columns(columns: object) -> dict[str, str]:
    if not isinstance(columns, Mapping) or not set(columns) <= set(ROLES):
        raise InputError(
            f"columns must map some of the roles {listed(ROLES, len(ROLES))} to names, not "
            f"{columns!r}."
        )
    return {role: str(name) for role, name in columns.items()}


def check_where(where: object) -> dict[str, list[str]]:
    if not isinstance(where, Mapping):
        raise InputError(f"where must map columns to the values to keep, not {where!r}.")
    return {
        str(name): ["" if value is None else str(value) for value in as_list(values)]
        for name, values in where.items()
    }


def check_recode(recode: object) -> dict[str, str]:
    if not isinstance(recode, Mapping) or not all(
        value is None or is_number(value) for value in recode.values()
    ):
        raise InputError(
            f"recode must map each answer to a number, or to None for no answer, not {recode!r}."
        )
    return {str(key): "NA" if own is None else _without_mark(own) for key, own in recode.items()}


def _without_mark(number: float) -> str:
    """2.5 as "25e-1", which can stand among numbers with either decimal mark."""
    sign, digits, exponent = Decimal(f"{number:.15g}").as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def to_paste(**options: Any) -> str:
    """Options as Python takes them, and then as the command line does. `...` is for the user."""

    def python(value: Any) -> str:
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{python(k)}: {python(v)}" for k, v in value.items()) + "}"
        if value is ... or value is None:
            return "..." if value is ... else "None"
        return json.dumps(value, ensure_ascii=False)

    def word(text: str) -> str:  # double quotes serve in every shell, unless it expands the text
        if re.fullmatch(r"[\w.=-]+", text):
            return text
        return shlex.quote(text) if re.search(r'["$`!\\]', text) else f'"{text}"'

    flags = []
    for name, value in options.items():
        flag = "--column" if name == "columns" else f"--{name}"
        if not isinstance(value, Mapping):
            flags.append(f"{flag} {word(value)}")
            continue
        spelt = {...: "NUMBER" if name == "recode" else "NAME", None: "NA"}
        entries = [(key, own) for key, values in value.items() for own in as_list(values)]
        flags += [f"{flag} " + word(f"{key}={spelt.get(own, own)}") for key, own in entries]
    keywords = ", ".join(f"{name}={python(value)}" for name, value in options.items())
    return f"{keywords} ({' '.join(flags)})"
