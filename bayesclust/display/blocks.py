"""The parts of a displayed result. `text` and `html` each lay them out in their own way."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

PROBABILITY = 0.95  # inside every displayed interval
MOST = 0.6  # of the items: a larger feature is easier to read by what it lacks

Cell = str | list[str]  # a list holds a feature's members


class Heading(NamedTuple):
    text: str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    n_left: int = 1  # so many columns are flush left, and the rest flush right
    footnotes: Sequence[str] = ()


class Facts(NamedTuple):
    by_name: Mapping[str, str]


class Remark(NamedTuple):
    text: str
    label: str = "Notice"


Block = Heading | Table | Facts | Remark | str


def number(value: float, places: int = 2) -> str:
    return "–" if np.isnan(value) else f"{value:z.{places}f}"


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def read_as(items: list[str], labels: list[str]) -> tuple[str, list[str]]:
    """A feature's members or, if it has most of the items, an opening and the others."""
    if len(items) <= MOST * len(labels) or len(items) < 5:
        return "", items
    inside = set(items)
    return "all except ", [label for label in labels if label not in inside]


def readable(items: list[str], labels: list[str]) -> list[str]:
    opening, (first, *rest) = read_as(items, labels)
    return [opening + first, *rest]


def members_table(
    names: Iterable[object],
    items: Iterable[list[str]],
    columns: Mapping[str, Iterable[str]],
    footnotes: Sequence[str] = (),
) -> Table:
    """A row for each feature: its name, its members and these columns."""
    rows = list(zip(map(str, names), items, *columns.values(), strict=True))
    return Table(["", "Members", *columns], rows, 2, footnotes)
