"""Whose each row is, and in which group each participant is."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Remark, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.items import as_column
from bayesclust.reading.listing import Column, Listing
from bayesclust.reading.options import Options
from bayesclust.reading.roles import column_called, find_column, squeezed
from bayesclust.reading.rows import Taken, other_kinds
from bayesclust.reading.table import TOP, NoRows, Table
from bayesclust.reading.words import spelling_key

AnyParsed = TypeVar("AnyParsed", bound=Parsed)


def participant_column(
    listing: Listing, options: Options, taken: Taken = (), *, is_row_each: bool = False
) -> int | None:
    """An "id" that counts the rows names nobody, unless each row is a person."""
    who = listing.find("participant", options.columns, [at for at in taken if at is not None])
    if who is None or is_row_each or "participant" in options.columns:
        return who
    return None if squeezed(listing.header[who]) == "id" and listing.is_row_number(who) else who


def with_people(listing: Listing, who: int | None, options: Options) -> Listing:
    """With its `who` and `group`, and without the participants whom the user left out."""
    listing = replace(listing, who=who)
    listing = replace(listing, group=_group_column(listing, options))
    if who is None or not options.selection:
        return listing
    is_named = listing.body.codes[:, who] != 0
    named = listing.keeping(is_named)
    rater, people = named.raters()
    groups = []
    if listing.group is not None:
        groups = list(pd.Series(named.column(listing.group).spelt()).groupby(rater).max())
    is_kept = ~is_named
    is_kept[is_named] = options.selection.keeps(list(people), groups)[rater]
    if not is_kept.any():
        raise NoRows("Every participant is left out, so nobody would be left.")
    return listing.keeping(is_kept)


def described(
    parsed: AnyParsed,
    listing: Listing,
    rater: np.ndarray,
    rows: np.ndarray,
    taken: Taken,
    options: Options,
) -> AnyParsed:
    """Add what the other columns say: the groups, and whatever could name a task.

    `rater` has an entry for each row, and `rows` has the row of each rating, trial or sorting.
    """
    settled = {*map(squeezed, options.where)}
    others = {
        name: pd.Categorical.from_codes(places[rows], texts.astype(object))
        for name, (places, texts) in other_kinds(listing, [*taken, listing.who, listing.group])
        if squeezed(name) not in settled
    }
    parsed = replace(
        parsed,
        notes=listing.body.notes + parsed.notes,
        other_columns=others,
        participant_column="" if listing.who is None else listing.header[listing.who],
    )
    group = listing.find("group", options.columns, [at for at in taken if at is not None])
    if group is None:
        return parsed
    if parsed.responses.participants:
        return _with_any_groups(
            parsed, rater, listing.column(group), listing.header[group], options
        )
    if "group" in options.columns:
        raise InputError("Groups need a column of participants. Name it in columns (--column).")
    return parsed


def first_rows(rater: np.ndarray) -> np.ndarray:
    """Each participant's."""
    return np.unique(rater, return_index=True)[1]


def _by_participant(rater: np.ndarray, cells: Column) -> pd.Series:
    """The groups that each participant's rows name, as first spelt. "None" and "NA" are names."""
    spellings: dict[str, str] = {}
    named = [spellings.setdefault(spelling_key(name), name) or None for name in cells.texts]
    rows = pd.DataFrame({"rater": rater, "place": cells.places}).drop_duplicates()
    rows["group"] = np.array(named, dtype=object)[rows["place"]]
    return rows.dropna().drop_duplicates(["rater", "group"]).set_index("rater")["group"]


def _group_column(listing: Listing, options: Options) -> int | None:
    """The one named, or else one headed "group" that is the same in all of a participant's rows."""
    column = listing.find("group", options.columns)
    if "group" in options.columns or column is None:
        return column
    if listing.who is None or not listing.body.codes[:, listing.who].all():
        return None
    groups = _by_participant(listing.raters()[0], listing.column(column))
    return column if groups.index.is_unique else None


def _with_any_groups(
    parsed: AnyParsed, rater: np.ndarray, cells: Column, name: str, options: Options
) -> AnyParsed:
    """A column that the user did not name may fail, with a note."""
    is_asked = "group" in options.columns
    try:
        grouped = with_groups(parsed, rater, cells, name)
    except InputError as error:
        if is_asked:
            raise
        note = Remark("groups-unused", f"The participants were not put in groups. {error}")
        return parsed.noting(note)
    divides = len(set(grouped.responses.groups)) > 1
    return grouped if divides or is_asked or options.is_part else parsed


def with_groups(parsed: AnyParsed, rater: np.ndarray, cells: Column, name: str) -> AnyParsed:
    """Put the participants in the groups that their rows of this column name."""
    groups = _by_participant(rater, cells)
    participants = parsed.responses.participants
    twice = groups.index[groups.index.duplicated()]
    if len(twice):
        named = groups[twice[0]]
        raise InputError(
            f"Column {name!r} puts participant {participants[twice[0]]!r} in several groups: "
            f"{listed(named)}. If these are conditions that one person took part in, read each by "
            f"itself, as in {to_paste(where={name: named.iloc[0]})}. If they are different people, "
            "give them different names."
        )
    absent = [person for at, person in enumerate(participants) if at not in groups.index]
    if absent:
        raise InputError(f"Column {name!r} gives participant {listed(absent)} no group.")
    responses = replace(parsed.responses, groups=tuple(groups.sort_index()))
    return replace(parsed, responses=responses)


def parse_groups(table: Table, participants: list[str]) -> pd.Series:
    """From two columns, or from wider ones with a column headed "group". Other rows are ignored."""
    names = {name.casefold(): name for name in participants} | {name: name for name in participants}
    known = [names.get(cell, names.get(cell.casefold(), "")) for cell in table.words.texts]
    people = np.array(known, dtype=object)[table.codes]
    counts = np.array([len(set(column) - {""}) for column in people.T])
    header = next((row for row in table.cells[:TOP] if "group" in map(squeezed, row)), None)
    who = None
    if header is not None:
        column = column_called(list(header), "group")
        who = find_column(list(header), "participant", {})
        counts[column] = -1
    elif len(counts) == 2:
        column = int(counts[0] >= counts[1])
    else:
        raise InputError('It needs two columns, of participants and groups, or one headed "group".')
    if who is None:
        if (counts == counts.max()).sum() > 1 and counts.max() and len(counts) > 2:
            raise InputError(
                'Several columns could be the participants. Head theirs "participant".'
            )
        who = int(counts.argmax())
    is_named = people[:, who] != ""
    return _by_participant(people[is_named, who], as_column(table.cells[is_named, column]))
