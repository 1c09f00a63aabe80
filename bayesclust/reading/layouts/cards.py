"""Free sortings with a row for each card, as card-sorting tools export them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.parsed import COMPUTED_SIMILARITIES, Parsed
from bayesclust.data.responses.sortings import Sortings
from bayesclust.errors import InputError
from bayesclust.reading.columns import (
    NAMES,
    PILE,
    LongTable,
    find_column,
    identify_items,
    named_pairs,
    plays,
    row_with_names,
    several_columns,
    squeezed,
)
from bayesclust.reading.groups import group_column, with_any_groups
from bayesclust.reading.layouts.sortings import check_size, pile_codes, pile_names
from bayesclust.reading.options import Options
from bayesclust.reading.rows import chosen_rows, how_to_part, refuse_practice
from bayesclust.reading.table import TOP, Table
from bayesclust.reading.tasks import first_rows, other_columns

PILE_ID, PILE_NAME = NAMES["pile"]


def find_card_export(table: Table, options: Options) -> tuple[LongTable, list[Any]] | None:
    """Return the table and its participant, item, pile and any group columns, if it has them."""
    given = options.columns
    start = row_with_names(table, given)
    for at in range(min(TOP, len(table.cells))) if start is None else [start]:
        names = list(table.cells[at])
        if not any(re.match(PILE, squeezed(name)) for name in names) and "pile" not in given:
            continue
        is_declared = options.layout or "pile" in given
        if not is_declared and named_pairs(names) and any(plays("value", name) for name in names):
            return None  # a log of ratings
        is_one_sorting = options.is_part and (is_declared or sum(map(bool, names)) < 4)
        needed = ("item",) if is_one_sorting else ("item", "participant")
        if all(find_column(names, role, given) is not None for role in needed):
            long = LongTable(*table.split_header(at))
            who, what = (find_column(long.header, role, given) for role in ("participant", "item"))
            group = group_column(long, who, given)
            if "group" not in given and group == _only_pile_column(long.header, given):
                group = None
            header = [name * (column != group) for column, name in enumerate(long.header)]
            if (where := find_column(header, "pile", given)) is None:
                continue
            kinds = {found[0]: name for name in header if (found := re.match(PILE, squeezed(name)))}
            if len(kinds) > 1 and "pile" not in given:  # group_id may be an experimental group
                raise several_columns("pile", kinds.values(), "pile")
            return long, [who, what, where, group]
    return None


def _only_pile_column(header: list[str], given: Mapping[str, str]) -> int | None:
    if "pile" in given:
        return find_column(header, "pile", given)
    named = [at for at, name in enumerate(header) if re.match(PILE, squeezed(name))]
    return named[0] if len(named) == 1 else None


def parse_card_export(long: LongTable, columns: Sequence[Any], options: Options) -> Parsed:
    long.body.check_fits_under(long.header)
    who, what, where, group = columns
    long = chosen_rows(long, who, group, options)
    rater, participants = np.zeros(len(long.body.cells), dtype=int), tuple[str, ...]("1")
    if who is not None:
        rater, participants = long.participants(who)
    about_piles = [at for at, name in enumerate(long.header) if re.match(PILE, squeezed(name))]
    taken = [who, what, where, *(at for at in about_piles if at != group)]
    refuse_practice(long, rater, taken, options)
    item, labels, notes = identify_items(long.required(what), rater)
    check_size(len(participants), len(labels))
    placed = pd.DataFrame(
        {"rater": rater, "item": item, "pile": pile_codes(long.body.cells[:, where], options)}
    )
    placed = placed[placed["pile"] >= 0].drop_duplicates()
    if (twice := placed.duplicated(["rater", "item"])).any():
        row = twice.idxmax()
        raise InputError(
            f"Row {long.body.rows[row]} puts {labels[item[row]]!r} in a second pile for "
            f"participant {participants[rater[row]]!r}. Each sorting may place an item once."
            + how_to_part(long, [rater, item], taken)
        )
    piles = np.full((len(participants), len(labels)), -1)
    piles[placed["rater"], placed["item"]] = placed["pile"]
    # Beside a column of the piles' numbers, another often has their names.
    named = (at for at, name in enumerate(long.header) if re.fullmatch(PILE_NAME, squeezed(name)))
    named = (at for at in named if at != group)
    column = next(named, where) if re.fullmatch(PILE_ID, squeezed(long.header[where])) else where
    names = np.full(piles.shape, "", dtype=object)
    names[placed["rater"], placed["item"]] = long.body.cells[placed.index, column]
    sortings = Sortings(labels, participants, piles, pile_names=pile_names(names))
    layout = f"card-sorting export (piles in {long.header[where]!r})"
    named_by = "" if who is None else long.header[who]
    parsed = Parsed(
        sortings,
        layout,
        notes=notes,
        clues=COMPUTED_SIMILARITIES,
        participant_column=named_by,
        other_columns=other_columns(long, first_rows(rater), [*taken, group], options),
        has_typed_piles=column == where,
    )
    return with_any_groups(parsed, long, rater, group, options)
