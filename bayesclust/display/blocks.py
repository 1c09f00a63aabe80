"""The parts of a displayed result. `text` and `html` each lay them out in their own way."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

PROBABILITY = 0.95  # inside every displayed interval
# A feature with more than this share of the items is easier to read by what it lacks,
LARGE_SHARE = 0.6
FEW_MEMBERS = 5  # unless it has fewer members than this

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
    """Escape the characters that a terminal would obey or hide."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode()
        for character in text
    )


def shorter_listing(members: list[str], labels: list[str]) -> tuple[str, list[str]]:
    """An opening and the labels to list: a feature's members or, if it is large, the others."""
    if len(members) <= LARGE_SHARE * len(labels) or len(members) < FEW_MEMBERS:
        return "", members
    inside = set(members)
    return "all except ", [label for label in labels if label not in inside]


def members_cell(members: list[str], labels: list[str]) -> list[str]:
    opening, listed = shorter_listing(members, labels)
    return [opening + listed[0], *listed[1:]]


def members_table(
    names: Iterable[object],
    members: Iterable[list[str]],
    columns: Mapping[str, Iterable[str]],
    footnotes: Sequence[str] = (),
) -> Table:
    """A row for each feature: its name, its members and these columns."""
    rows = list(zip(map(str, names), members, *columns.values(), strict=True))
    return Table(["", "Members", *columns], rows, n_left=2, footnotes=footnotes)
