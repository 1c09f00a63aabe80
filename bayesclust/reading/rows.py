"""Which rows count: those that the user chose, and no practice trials or summaries."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from bayesclust.errors import InputError, Note, Remark, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.columns import (
    AVERAGE,
    LongTable,
    is_summary,
    locate,
    squeezed,
    words_of,
)
from bayesclust.reading.options import Options
from bayesclust.reading.table import NoRows, Table, is_missing, spelling_key

PRACTICE = re.compile(
    r".*(practi[cs]e|preview|warmup).*|surveytest|spam|"
    r"(pract?|training|familiari[sz]ation|demo|example|tutorial|catch|attention(check)?)"
    r"(trials?|block|phase|round|proc|list)?\d*"
)
REMARKS = re.compile("(note|comment|remark)s?")
YES, NO = {"1", "true", "yes", "y", "t"}, {"0", "false", "no", "n", "f"}
# Qualtrics' statuses for previews, tests and spam, in words and as its numeric export has them
NO_RESPONSE = re.compile(".*(preview|spam).*|(survey)?test")
NO_RESPONSE_CODES = {"1", "2", "8", "9", "12", "17"}
MOST_KINDS = 12  # a column with more values is no way to choose rows


def rows_where(table: Table, options: Options) -> Table:
    for name, wanted in options.where.items():
        header, column = locate(table, name)
        codes, distinct = pd.factorize(table.cells[header + 1 :, column])
        keys = [*map(spelling_key, distinct)]
        absent = [value for value in wanted if spelling_key(value) not in keys]
        if len(absent) == len(wanted) or (absent and not options.is_part):
            only = listed(filter(None, distinct), 10)
            raise NoRows(f"Column {name!r} has no {listed(absent or [''])}, only {only}.")
        is_wanted = np.isin(keys, [*map(spelling_key, wanted)])[codes]
        table = table.keeping(np.append(np.ones(header + 1, dtype=bool), is_wanted))
    return table


def _kinds(long: LongTable, taken: Collection[int | None]) -> Iterator[tuple[str, np.ndarray]]:
    """The other columns that sort the rows into a few kinds."""
    for at, (name, cells) in enumerate(zip(long.header, long.body.cells.T, strict=True)):
        if name and at not in taken and 1 < len(set(cells)) <= MOST_KINDS:
            yield name, cells


def how_to_keep(name: str, values: Iterable[str]) -> str:
    wanted = list(dict.fromkeys(values))
    return to_paste(where={name: wanted[0] if len(wanted) == 1 else wanted})


def how_to_avoid(long: LongTable, unwanted: np.ndarray, taken: Collection[int | None]) -> str:
    """Name a column that sets these rows apart, if there is one."""
    for name, cells in _kinds(long, taken):
        if not unwanted.all() and not set(cells[unwanted]) & set(cells[~unwanted]):
            return f" If such rows are no trials, pass {how_to_keep(name, cells[~unwanted])}."
    return ""


def how_to_part(long: LongTable, keys: list[np.ndarray], taken: Collection[int | None]) -> str:
    """Name a column that tells apart the rows whose keys are alike, if there is one."""
    for name, cells in _kinds(long, taken):
        if not pd.MultiIndex.from_arrays([*keys, cells]).has_duplicates:
            return (
                f" If column {name!r} tells them apart, keep one of {listed(pd.unique(cells))}, as "
                f"in {how_to_keep(name, pd.unique(cells)[-1:])}."
            )
    return ""


def chosen_rows(long: LongTable, who: int | None, group: int | None, options: Options) -> LongTable:
    """Without the rows of the participants whom the user left out."""
    if who is None or not options.selection:
        return long
    cells = pd.Series(long.body.cells[:, who])
    names = cells.groupby(cells.str.casefold()).transform("first")
    people = pd.unique(names[names != ""])
    groups = []
    if group is not None:
        groups = list(pd.Series(long.body.cells[:, group]).groupby(names).max()[people])
    is_kept = names.isin(people[options.selection.keeps(list(people), groups)]) | (names == "")
    if not is_kept.any():
        raise NoRows("Every participant is left out, so nobody would be left.")
    return long.keeping(is_kept.to_numpy())


def refuse_practice(
    long: LongTable, rater: np.ndarray | None, taken: Collection[int | None], options: Options
) -> None:
    """A column by which the user chose rows is settled. One that varies only between people is a
    condition, unless there is no `rater` because each row is a person.
    """
    settled = {*map(squeezed, options.where)}
    for at, (name, cells) in enumerate(zip(long.header, long.body.cells.T, strict=True)):
        if at in taken or squeezed(name) in settled or REMARKS.fullmatch(squeezed(name)):
            continue
        codes, values = pd.factorize(cells)
        is_status = is_survey_status(name, long.header)
        marks = _status_marks(values) if is_status else _practice_marks(name, values)
        is_marked = np.array(marks, dtype=bool)[codes]
        if is_marked.all() or not is_marked.any():
            continue
        if rater is None or is_status or np.isin(rater[is_marked], rater[~is_marked]).any():
            row, keep = is_marked.argmax(), ""
            if len(values) <= MOST_KINDS:
                keep = f", or keep them with {how_to_keep(name, values)}"
            how = "where= (--where) and the values to keep, or remove them from the file"
            if len(set(cells[~is_marked])) <= MOST_KINDS:
                how = how_to_keep(name, cells[~is_marked])
            raise InputError(
                f"Column {name!r} marks row {long.body.rows[row]} as {cells[row]!r}, so it may be "
                f"no real trial. Leave such rows out with {how}{keep}."
            )


def is_survey_status(name: str, header: Sequence[str]) -> bool:
    return squeezed(name) in ("status", "responsetype", "distributionchannel") and bool(
        {"responseid", "startdate", "recordeddate"} & {*map(squeezed, header)}
    )


def _status_marks(values: np.ndarray) -> list[bool]:
    return [x in NO_RESPONSE_CODES or bool(NO_RESPONSE.fullmatch(squeezed(x))) for x in values]


def _practice_marks(name: str, values: np.ndarray) -> list[bool]:
    """By the value itself, or by a column that is about practice: a flag, or a loop's counter."""
    words, answers = words_of(name), [squeezed(x) for x in values if not is_missing(x)]
    is_counter = "this" in words  # as in PsychoPy's practice.thisN
    if any(word.startswith("prac") for word in words) and (is_counter or {*answers} <= YES | NO):
        return [not is_missing(x) and (is_counter or squeezed(x) in YES) for x in values]
    if len(values) > MOST_KINDS:  # such as instructions, which may well mention practice
        return [x[:4].lower() == "prac" and len(x) < 15 and is_practice(x) for x in values]
    return [*map(is_practice, values)]


def is_practice(name: str) -> bool:
    return bool(PRACTICE.fullmatch(squeezed(name)))


def is_aggregate(name: str) -> bool:
    """Whether no participant would be called this."""
    return squeezed(name) in ("total", "totals") or bool(AVERAGE.fullmatch(squeezed(name)))


def without_summaries(
    long: LongTable,
    names: np.ndarray,
    columns: Sequence[int],
    is_sure: Callable[[str], bool] = is_aggregate,
) -> LongTable:
    """Drop the last rows that summarise these columns. "Sem" may be a person: the sums decide."""
    end = len(names)
    while end > 1 and (is_summary(names[end - 1]) or names[end - 1].casefold() in ("", "m")):
        end -= 1
    end = end if names[0] else len(names) - 1  # without names, only a last row of sums shows
    if not 0 < end < len(names) or set(names[end:]) & set(names[:end]) - {""}:
        return long
    values = long.body.numbers(long.body.cells[:, columns[:40]])[0]
    above = pd.DataFrame(values[:end])
    kinds = ["sum", "mean", "median", "std", "sem", "count"] if names[0] else ["sum"]
    usual = above.agg(kinds).to_numpy()
    is_kept = np.ones(len(names), dtype=bool)
    for at in range(end, len(names)):
        agrees = np.isclose(values[at], usual, rtol=0, atol=0.051).all(axis=1).any()
        is_kept[at] = not (is_sure(names[at]) or (end > 1 and agrees))
    if is_kept.all():
        return long
    skipped = [name or f"row {row}" for name, row in zip(names, long.body.rows, strict=True)]
    body = long.body.keeping(is_kept).noting(skipped_summaries(compress(skipped, ~is_kept)))
    return LongTable(long.header, body)


def skipped_summaries(names: Iterable[str]) -> Note:
    text = f"{listed(dict.fromkeys(names))} was skipped, as a summary of the other values."
    return Remark("summary-skipped", text)
