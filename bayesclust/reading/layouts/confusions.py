"""How often each stimulus got each response: as a matrix, a list of counts, or a row per trial."""

import re
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from bayesclust.data.confusions import as_similarities, is_balanced
from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.parsed import COMPUTED_SIMILARITIES, Parsed
from bayesclust.data.responses.matrix import Matrix
from bayesclust.errors import InputError, Remark, Unclear, counted, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.cells import answers
from bayesclust.reading.items import identify_items, spelling_numbers
from bayesclust.reading.layouts.matrix import square_up
from bayesclust.reading.layouts.matrix_labels import take_apart
from bayesclust.reading.layouts.pair_columns import PairTable, find_pairs, share_labels, vocabulary
from bayesclust.reading.listing import Column, Listing
from bayesclust.reading.options import Options
from bayesclust.reading.people import described
from bayesclust.reading.roles import how_to_name, squeezed, words_of
from bayesclust.reading.rows import refuse_practice
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.table import Table
from bayesclust.reading.words import (
    distinct,
    is_missing,
    spelling_key,
)

COUNT = re.compile("n|counts?|freq(uency)?|times|total|n(trials|responses)")
SHARE = re.compile("p|prop(ortion)?|percent(age)?|pct|prob(ability)?|share|value")
SHOWN = re.compile("stim(ulus)?|shown|spoken|presented|target|actual|true|truth|correct|reference")
ANSWERED = re.compile("resp(onse)?|chosen|choice|heard|answer|predicted|prediction|perceived|guess")


@dataclass(frozen=True)
class Confusions(Parsed):
    """Keeps its counts, since those of several files are added up."""

    counts: np.ndarray = field(kw_only=True)
    columns: tuple[str, ...] = ()  # of the stimuli and the responses, in a list


def read(sheet: Sheet) -> Confusions:
    sheet.refuse_groups()
    found = find_pairs(sheet.listing, sheet.given, declared=False) or _find_trials(sheet.listing)
    if found is not None:
        return _parse_list(found, sheet.options)
    if sheet.given:
        raise Unclear(
            f"No stimuli (item1) and responses (item2) were found. {how_to_name('item1', 'item2')}"
        )
    return _parse_table(sheet.grid.without_rules(), sheet.options)


def is_credible(parsed: Parsed) -> bool:
    return not any(note.code == "unshown" for note in parsed.notes)


def from_counts(counts: np.ndarray, labels: tuple[str, ...], layout: str) -> Confusions:
    matrix = Matrix(labels, (), as_similarities(counts))
    return Confusions(matrix, layout, COMPUTED_SIMILARITIES, is_array=True, counts=counts)


def parse_confusion_matrix(
    matrix: np.ndarray, labels: tuple[str, ...], options: Options
) -> Confusions:
    """The rows are the stimuli, unless only the columns' totals are equal. A blank is zero."""
    counts = np.where(np.isnan(matrix) | np.isin(matrix, options.missing), 0, matrix)
    by_column = is_balanced(counts.sum(axis=0)) and not is_balanced(counts.sum(axis=1))
    layout = f"confusions (a {'column' if by_column else 'row'} per stimulus)"
    return _checked(counts.T if by_column else counts, labels, layout, options)


def _checked(
    counts: np.ndarray, labels: tuple[str, ...], layout: str, options: Options
) -> Confusions:
    if (counts < 0).any():
        raise InputError(f"Confusions are counts or shares, but one is {counts.min():g}.")
    if not counts.diagonal().any():
        raise InputError("Confusions need the right answers too, on the diagonal, and have none.")
    if options.is_part:
        return from_counts(counts, labels, layout)
    return without_unshown(from_counts(counts, labels, layout))


def without_unshown(parsed: Confusions) -> Confusions:
    """A response such as "other" counts among its stimulus's trials, but is no item."""
    shown, labels = parsed.counts.any(axis=1), np.array(parsed.responses.labels)
    if shown.all():
        return parsed
    check_item_count(int(shown.sum()))
    text = f"{listed(labels[~shown])} was a response but never a stimulus, and so is no item."
    items = parsed.responses.subset(np.flatnonzero(shown).tolist())
    return replace(parsed, responses=items, notes=(*parsed.notes, Remark("unshown", text)))


def _parse_table(table: Table, options: Options) -> Confusions:
    frame = take_apart(table, options)
    down = {*map(spelling_key, frame.row_labels or ())}
    others = [name for name in frame.column_labels or () if spelling_key(name) not in down]
    if others and frame.row_labels and len(frame.column_labels or ()) == len(down) + len(others):
        # Responses that were never shown get rows of zeros, which make the table square.
        body, codes = frame.body.encode(
            np.array([[name, *["0"] * (frame.body.width - 1)] for name in others], dtype=object)
        )
        body = replace(
            body,
            codes=np.vstack([body.codes, codes]),
            rows=np.pad(body.rows, (0, len(others)), "edge"),
            lengths=np.pad(body.lengths, (0, len(others)), "maximum"),
        )
        frame = replace(frame, row_labels=frame.row_labels + others, body=body)
    counts, labels, notes = square_up(frame, options)
    if counts.shape[0] != counts.shape[1]:
        raise InputError(
            f"The confusions are {counts.shape[0]} × {counts.shape[1]}, and not square. In a list, "
            f"no stimuli (item1) and responses (item2) were found. {how_to_name('item1', 'item2')}"
        )
    check_item_count(len(counts))
    parsed = parse_confusion_matrix(counts, as_labels(labels or range(len(counts))), options)
    return replace(parsed, notes=notes + parsed.notes)


def _find_trials(listing: Listing) -> PairTable | None:
    """Two columns that often agree, though the items be numbers or the table have no others."""
    body = listing.body
    if len(body) <= 2 * body.width + 3:
        return None  # a matrix
    if body.width == 2 and not listing.has_header:
        return PairTable(listing.named(["item1", "item2"]), (0, 1))
    named = [at for at, name in enumerate(listing.header) if side_of(name)]
    labels = {
        at: vocabulary(body, at) for at in (named if len(named) > 1 else range(body.width)[:30])
    }
    pairs = [
        (i, j)
        for i, j in combinations(labels, 2)
        if share_labels(labels[i], labels[j]) and len(distinct(body.codes[:, i])) > 3
    ]
    return PairTable(listing, pairs[0]) if len(pairs) == 1 else None


def side_of(name: str) -> int:
    """1 for a name of stimuli, −1 for one of responses, and 0 for both or neither."""
    words = words_of(name)
    return any(map(SHOWN.fullmatch, words)) - any(map(ANSWERED.fullmatch, words))


def how_to_swap(parsed: Parsed) -> str:
    if not isinstance(parsed, Confusions) or not parsed.columns:
        return ""
    roles = dict(zip(("item1", "item2"), parsed.columns, strict=True))
    return f", with stimuli and responses as in {to_paste(columns=roles)}"


def _parse_list(found: PairTable, options: Options) -> Confusions:
    found.listing.body.check_fits_under(found.listing.header)
    found = found.without_other_rows()
    listing, pair = found
    column = _count_column(found, options)
    refuse_practice(listing, None, [*pair, column], options)
    weights = np.ones(len(listing))
    if column is not None:
        weights, bad = answers(listing.body, column, options.recode)
        if bad.any():
            row = bad.argmax()
            raise InputError(
                f"Row {listing.body.rows[row]} holds {listing.body.cells[row, column]!r} "
                f"in column {listing.header[column]!r}, which is not a count."
            )
        weights = np.where(np.isnan(weights) | np.isin(weights, options.missing), 0, weights)
    # "NA" is no answer, unless it is on both sides, as a label would be.
    places, texts = listing.column(pair)
    is_gap = texts == ""
    for place in np.setxor1d(distinct(places[:, 0]), distinct(places[:, 1])):
        is_gap[place] = is_missing(texts[place])
    is_kept = ~is_gap[places].any(axis=1)
    if not is_kept.any():
        raise InputError(f"No row has something in both of {listed(found.names)}.")
    listing = listing.keeping(is_kept)
    weights = weights[is_kept]
    cells = listing.column(pair)
    each_alone = np.arange(cells.places.size).reshape(-1, 2)
    items = identify_items(cells, None if _are_spellings_told_apart(cells, weights) else each_alone)
    check_item_count(len(items.labels))
    counts = np.zeros((len(items.labels),) * 2)
    np.add.at(counts, tuple(items.numbers.T), weights)

    step = 1 if _stimulus_comes_first(found.names, counts, options) else -1
    shown, answered = found.names[::step]
    how = counted(len(listing), "trial") if column is None else repr(listing.header[column])
    layout = f"confusions (stimuli in {shown!r}, responses in {answered!r}, counts from {how})"
    parsed = _checked(counts if step == 1 else counts.T, items.labels, layout, options)
    parsed = replace(parsed, notes=items.notes + parsed.notes, columns=(shown, answered))
    rows = np.arange(len(listing))
    return described(parsed, listing, 0 * rows, rows, [*pair, column], options)


def _are_spellings_told_apart(cells: Column, weights: np.ndarray) -> bool:
    """Among letters, "a" and "A" each go mostly with itself. A typed "Cat" goes with "cat"."""
    keys = spelling_numbers(cells.texts)
    first, second = cells.places.T
    votes = weights * (keys[first] == keys[second]) * np.where(first == second, 1, -1)
    leads = np.bincount(first, votes, minlength=len(keys))
    return bool((leads[np.bincount(keys)[keys] > 1] > 0).all())


def _count_column(found: PairTable, options: Options) -> int | None:
    """None where each row is one trial."""
    listing, pair = found
    header = listing.header
    if "value" in options.columns:
        return listing.find("value", options.columns)
    free = [at for at, name in enumerate(header) if name and at not in pair]
    for pattern in COUNT, SHARE:
        for at in free:
            if pattern.fullmatch(squeezed(header[at])):
                return at
    # Among trials the right answers recur. If they do not stand out, this is a table of counts.
    first, second = listing.body.codes[:, pair].T
    text = listing.body.text_columns()
    numeric = [header[at] for at in free if at not in text]
    if numeric and (first == second).mean() <= 2.01 / (len(distinct(first)) + 1):
        raise InputError(
            "No column of counts was recognised, and the rows do not look like trials. Say which, "
            f"as in {to_paste(columns={'value': numeric[-1]})}."
        )
    return None


def _stimulus_comes_first(names: list[str], counts: np.ndarray, options: Options) -> bool:
    """By the user's word, by the columns' names, or by which was shown equally often."""
    if "item1" in options.columns or [*map(squeezed, names)] == ["item1", "item2"]:
        return True
    one, other = map(side_of, names)
    if one == other:
        one, other = (is_balanced(counts.sum(axis=axis)) for axis in (1, 0))
    if one == other:
        choices = [
            to_paste(columns=dict(zip(("item1", "item2"), order, strict=True)))
            for order in (names, names[::-1])
        ]
        raise InputError(
            f"Which column holds the stimuli is unclear. Make it item1: {' or '.join(choices)}."
        )
    return one > other
