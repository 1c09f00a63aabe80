"""Which rows count: those that the user chose, and no practice trials or summaries."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from bayesclust.errors import InputError, Note, Remark, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.header import find_header
from bayesclust.reading.listing import Column, Listing
from bayesclust.reading.options import Options
from bayesclust.reading.roles import AVERAGE, is_summary, squeezed, words_of
from bayesclust.reading.table import NoRows, Table
from bayesclust.reading.words import is_missing, spelling_key

Taken = Collection[int | None]  # the columns that have a role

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
    """With its header, and anything above that."""
    for name, wanted in options.where.items():
        header = find_header(table, [name])
        if header is None:
            raise InputError(f"There is no column {name!r}.")
        listing = Listing.under(table, header)
        places, texts = listing.column(listing.find("where", {"where": name}) or 0)
        keys = [*map(spelling_key, texts)]
        absent = [value for value in wanted if spelling_key(value) not in keys]
        if len(absent) == len(wanted) or (absent and not options.is_part):
            only = listed(filter(None, texts), 10)
            raise NoRows(f"Column {name!r} has no {listed(absent or [''])}, only {only}.")
        is_wanted = np.isin(keys, [*map(spelling_key, wanted)])[places]
        is_kept = np.isin(table.rows, listing.body.rows[is_wanted])
        is_kept[: header.levels[-1] + 1] = True
        table = table.keeping(is_kept)
    return table


def without_filters(table: Table, options: Options) -> Table:
    """In a wide table, a column that chose the rows is no item. The first names the rows."""
    for name in options.where:
        header = find_header(table, [name])
        if header is None or squeezed(name) == squeezed(options.columns.get("group", "")):
            continue
        names = [squeezed(cell) for cell in table.cells[header.names]]
        if squeezed(name) in names[1:]:
            table = table.without_column(names.index(squeezed(name), 1))
    return table


def other_kinds(listing: Listing, taken: Taken) -> Iterator[tuple[str, Column]]:
    """The other columns that sort the rows into a few kinds, or have only one."""
    for at, name in enumerate(listing.header):
        column = listing.kinds(at, MOST_KINDS) if name and at not in taken else None
        if column is not None:
            yield name, column


def naming_an_item(listing: Listing, columns: Sequence[int]) -> np.ndarray:
    """A mask of the rows that do. A log also has rows for instructions and pauses."""
    is_gap = listing.body.words.satisfy(lambda cell: cell.casefold() in ("", "na", "null", "nan"))
    codes = [listing.body.codes[:, at] for at in columns]
    # A program spells all its gaps alike, so "NA" beside "null" is a pair of items.
    are_two_words = (codes[0] != codes[-1]) & (codes[0] != 0) & (codes[-1] != 0)
    return np.logical_or.reduce([are_two_words, *(~is_gap[column] for column in codes)])


def how_to_keep(name: str, values: Iterable[str]) -> str:
    wanted = list(dict.fromkeys(values))
    return to_paste(where={name: wanted[0] if len(wanted) == 1 else wanted})


def how_to_avoid(listing: Listing, unwanted: np.ndarray, taken: Taken) -> str:
    """Name a column that sets these rows apart, if there is one."""
    for name, (places, texts) in other_kinds(listing, taken):
        wanted = pd.unique(places[~unwanted])
        if len(wanted) and not np.isin(places[unwanted], wanted).any():
            return f" If such rows are no trials, pass {how_to_keep(name, texts[wanted])}."
    return ""


def how_to_part(listing: Listing, keys: list[np.ndarray], taken: Taken) -> str:
    """Name a column that tells apart the rows whose keys are alike, if there is one."""
    for name, (places, texts) in other_kinds(listing, taken):
        if not pd.MultiIndex.from_arrays([*keys, places]).has_duplicates:
            return (
                f" If column {name!r} tells them apart, keep one of {listed(texts)}, as in "
                f"{how_to_keep(name, texts[-1:])}."
            )
    return ""


def refuse_practice(
    listing: Listing, rater: np.ndarray | None, taken: Taken, options: Options
) -> None:
    """A column by which the user chose rows is settled. One that varies only between people is a
    condition, unless there is no `rater` because each row is a person.
    """
    settled = {*map(squeezed, options.where)}
    for at, name in enumerate(listing.header):
        if at in taken or squeezed(name) in settled or REMARKS.fullmatch(squeezed(name)):
            continue
        is_status = is_survey_status(name, listing.header)
        has_words = listing.body.words.is_text[listing.body.codes[:, at]].any()
        if not (has_words or is_status or "prac" in name.casefold()):
            continue
        places, values = listing.column(at)
        marks = _status_marks(values) if is_status else _practice_marks(name, values)
        if all(marks) or not any(marks):
            continue
        is_marked = np.array(marks, dtype=bool)[places]
        if rater is None or is_status or np.isin(rater[is_marked], rater[~is_marked]).any():
            row = is_marked.argmax()
            real = values[~np.array(marks, dtype=bool)]
            how = "where= (--where) and the values to keep, or remove them from the file"
            if len(real) <= MOST_KINDS:
                how = how_to_keep(name, real)
            if len(values) <= MOST_KINDS:
                how += f", or keep them with {how_to_keep(name, values)}"
            raise InputError(
                f"Column {name!r} marks row {listing.body.rows[row]} as {values[places[row]]!r}, "
                f"so it may be no real trial. Leave such rows out with {how}."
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
    listing: Listing,
    names: np.ndarray,
    columns: Sequence[int],
    is_sure: Callable[[str], bool] = is_aggregate,
) -> Listing:
    """Drop the last rows that summarise these columns. "Sem" may be a person: the sums decide."""
    end = len(names)
    while end > 1 and (is_summary(names[end - 1]) or names[end - 1].casefold() in ("", "m")):
        end -= 1
    if not names[0]:
        end = len(names) - 1  # without names, only a last row of sums shows
    if not 0 < end < len(names) or set(names[end:]) & set(names[:end]) - {""}:
        return listing
    values = listing.body.numbers(columns[:40])[0]
    kinds = ["sum", "mean", "median", "std", "sem", "count"] if names[0] else ["sum"]
    usual = pd.DataFrame(values[:end]).agg(kinds).to_numpy()
    is_kept = np.ones(len(names), dtype=bool)
    for at in range(end, len(names)):
        agrees = np.isclose(values[at], usual, rtol=0, atol=0.051).all(axis=1).any()
        is_kept[at] = not (is_sure(names[at]) or (end > 1 and agrees))
    if is_kept.all():
        return listing
    skipped = [name or f"row {row}" for name, row in zip(names, listing.body.rows, strict=True)]
    return listing.keeping(is_kept).noting(skipped_summaries(compress(skipped, ~is_kept)))


def skipped_summaries(names: Iterable[str]) -> Note:
    text = f"{listed(dict.fromkeys(names))} was skipped, as a summary of the other values."
    return Remark("summary-skipped", text)
