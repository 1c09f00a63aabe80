"""The column, or the second file, that puts participants in groups."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Remark, listed
from bayesclust.reading.columns import LongTable, find_column, locate, row_with_names
from bayesclust.reading.options import Options
from bayesclust.reading.table import Table, spelling_key


def _by_participant(rater: np.ndarray, cells: np.ndarray) -> pd.Series:
    """The groups that each participant's rows name, as first spelt. "None" and "NA" are names."""
    codes, names = pd.factorize(cells)
    spellings: dict[str, str] = {}
    named = [spellings.setdefault(spelling_key(x), x) if x else None for x in names]
    rows = pd.DataFrame({"rater": rater, "code": codes}).drop_duplicates()
    rows["group"] = np.array(named, dtype=object)[rows["code"]]
    return rows.dropna().drop_duplicates(["rater", "group"]).set_index("rater")["group"]


def group_column(long: LongTable, who: int | None, given: Mapping[str, str]) -> int | None:
    """The one named, or else one headed "group" that is the same in all of a participant's rows."""
    column = find_column(long.header, "group", given)
    if "group" in given or column is None:
        return column
    if who is None or not all(long.body.cells[:, who]):
        return None
    groups = _by_participant(long.participants(who)[0], long.body.cells[:, column])
    return column if groups.index.is_unique else None


def with_any_groups(
    parsed: Parsed, long: LongTable, rater: np.ndarray, column: int | None, options: Options
) -> Parsed:
    """With the groups in this column. One that the user did not name may fail, with a note."""
    if column is None:
        return parsed
    cells, name, given = long.body.cells[:, column], long.header[column], options.columns
    try:
        grouped = with_groups(parsed, rater, cells, name)
    except InputError as error:
        if "group" in given:
            raise
        note = Remark("groups-unused", f"The participants were not put in groups. {error}")
        return replace(parsed, notes=(*parsed.notes, note))
    divides = len(set(grouped.responses.groups)) > 1
    return grouped if divides or "group" in given or options.is_part else parsed


def with_groups(parsed: Parsed, rater: np.ndarray, cells: np.ndarray, name: str) -> Parsed:
    """Put the participants in the groups that their rows of this column name."""
    groups, participants = _by_participant(rater, cells), parsed.responses.participants
    if len(twice := groups.index[groups.index.duplicated()]):
        raise InputError(
            f"Column {name!r} puts participant {participants[twice[0]]!r} in several groups: "
            f"{listed(groups[twice[0]])}. If these are conditions that one person took part in, "
            f'read each with where={{"{name}": ...}} (--where "{name}=VALUE"). If they are '
            "different people, give them different names."
        )
    if absent := [own for at, own in enumerate(participants) if at not in groups.index]:
        raise InputError(f"Column {name!r} gives participant {listed(absent)} no group.")
    named = tuple(groups.sort_index())
    return replace(parsed, responses=replace(parsed.responses, groups=named))


def parse_groups(table: Table, participants: list[str]) -> pd.Series:
    """From two columns, or from wider ones with a column headed "group". Other rows are ignored."""
    names = {name.casefold(): name for name in participants} | {name: name for name in participants}
    people = np.vectorize(lambda x: names.get(x, names.get(x.casefold(), "")), [object])(
        table.cells
    )
    counts = np.array([len(set(own) - {""}) for own in people.T])
    if (row := row_with_names(table, {"group": "group"})) is not None:
        column = locate(table, "group")[1]
        who = find_column(list(table.cells[row]), "participant", {})
        counts[column] = -1
    elif len(counts) == 2:
        who, column = None, int(counts[0] >= counts[1])
    else:
        raise InputError('It needs two columns, of participants and groups, or one headed "group".')
    if who is None and (counts == counts.max()).sum() > 1 and counts.max() and len(counts) > 2:
        raise InputError('Several columns could be the participants. Head theirs "participant".')
    who = int(counts.argmax()) if who is None else who
    is_named = people[:, who] != ""
    return _by_participant(people[is_named, who], table.cells[is_named, column])
