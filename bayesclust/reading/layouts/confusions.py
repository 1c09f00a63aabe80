"""How often each stimulus got each response: as a matrix, a list of counts, or a row per trial."""

import re
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from bayesclust.data.confusions import as_similarities, is_balanced
from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.parsed import COMPUTED_SIMILARITIES, Parsed
from bayesclust.data.responses.matrix import Matrix
from bayesclust.errors import InputError, Remark, counted, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.answers import answers
from bayesclust.reading.columns import (
    LongTable,
    find_column,
    how_to_name,
    identify_items,
    number_spellings,
    squeezed,
    words_of,
)
from bayesclust.reading.item_columns import PairTable, share_vocabulary
from bayesclust.reading.layouts.matrix import square_up
from bayesclust.reading.layouts.matrix_labels import take_apart
from bayesclust.reading.options import Options
from bayesclust.reading.rows import refuse_practice
from bayesclust.reading.table import Table, is_missing, spelling_key
from bayesclust.reading.tasks import other_columns

COUNT = re.compile("n|counts?|freq(uency)?|times|total|n(trials|responses)")
SHARE = re.compile("p|prop(ortion)?|percent(age)?|pct|prob(ability)?|share|value")
SHOWN = re.compile("stim(ulus)?|shown|spoken|presented|target|actual|true|truth|correct|reference")
ANSWERED = re.compile("resp(onse)?|chosen|choice|heard|answer|predicted|prediction|perceived|guess")


@dataclass(frozen=True)
class Confusions(Parsed):
    """Keeps its counts, since those of several files are added up."""

    counts: np.ndarray = field(kw_only=True)
    columns: tuple[str, ...] = ()  # of the stimuli and the responses, in a list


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


def parse_confusion_table(table: Table, options: Options) -> Confusions:
    frame = take_apart(table, options)
    down = {*map(spelling_key, frame.row_labels or ())}
    others = [name for name in frame.column_labels or () if spelling_key(name) not in down]
    if frame.row_labels and len(frame.column_labels or ()) == len(down) + len(others):
        # Responses that were never shown get rows of zeros, which make the table square.
        body, blank = frame.body, ["0"] * frame.cells.shape[1]
        body = replace(
            body,
            cells=np.vstack([body.cells, *([name, *blank] for name in others)]),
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


def find_trials(table: Table) -> PairTable | None:
    """Two columns that often agree, though the items be numbers or the table have no others."""
    start = int(np.argmax(table.filled() >= 2))
    if len(table.cells) - start <= 2 * table.cells.shape[1] + 4:
        return None  # a matrix
    if table.cells.shape[1] == 2 and table.cells[start, 0] in table.cells[start + 1 :, 0]:
        return PairTable(LongTable(["item1", "item2"], table.keeping(slice(start, None))), (0, 1))
    long = LongTable(*table.split_header(start))
    named = [at for at, name in enumerate(long.header) if side_of(name)]
    pairs = [
        pair
        for pair in combinations(named if len(named) > 1 else range(len(long.header))[:30], 2)
        if share_vocabulary(long.body, pair) and len({*long.body.cells[:, pair[0]]}) > 3
    ]
    return PairTable(long, pairs[0]) if len(pairs) == 1 else None


def side_of(name: str) -> int:
    """1 for a name of stimuli, −1 for one of responses, and 0 for both or neither."""
    words = words_of(name)
    return any(map(SHOWN.fullmatch, words)) - any(map(ANSWERED.fullmatch, words))


def how_to_swap(parsed: Parsed) -> str:
    if not isinstance(parsed, Confusions) or not parsed.columns:
        return ""
    roles = dict(zip(("item1", "item2"), parsed.columns, strict=True))
    return f", with stimuli and responses as in {to_paste(columns=roles)}"


def parse_confusion_list(found: PairTable, options: Options) -> Confusions:
    found.long.body.check_fits_under(found.long.header)
    found = found.without_other_rows()
    long, column = found.long, _count_column(found, options)
    refuse_practice(long, None, [*found.pair, column], options)
    cells = long.body.cells[:, found.pair]
    weights = np.ones(len(cells))
    if column is not None:
        weights, bad = answers(long.body, long.body.cells[:, column], options.recode)
        if bad.any():
            row = bad.argmax()
            raise InputError(
                f"Row {long.body.rows[row]} holds {long.body.cells[row, column]!r} "
                f"in column {long.header[column]!r}, which is not a count."
            )
        weights = np.where(np.isnan(weights) | np.isin(weights, options.missing), 0, weights)
    # "NA" is no answer, unless it is on both sides, as a label would be.
    gaps = {cell for cell in {*cells[:, 0]} ^ {*cells[:, 1]} if is_missing(cell)} | {""}
    is_kept = np.array([not gaps & {*row} for row in cells])
    if not is_kept.any():
        raise InputError(f"No row has something in both of {listed(found.names)}.")
    cells, weights = cells[is_kept], weights[is_kept]
    group = np.arange(cells.size) // (2 if _are_spellings_told_apart(cells, weights) else 1)
    codes, labels, notes = identify_items(cells.ravel(), group)
    check_item_count(len(labels))
    counts = np.zeros((len(labels),) * 2)
    np.add.at(counts, tuple(codes.reshape(-1, 2).T), weights)

    step = 1 if _stimulus_comes_first(found.names, counts, options) else -1
    shown, answered = found.names[::step]
    how = counted(len(cells), "trial") if column is None else repr(long.header[column])
    layout = f"confusions (stimuli in {shown!r}, responses in {answered!r}, counts from {how})"
    parsed = _checked(counts if step == 1 else counts.T, labels, layout, options)
    return replace(
        parsed,
        notes=long.body.notes + notes + parsed.notes,
        columns=(shown, answered),
        other_columns=other_columns(long, np.flatnonzero(is_kept), [*found.pair, column], options),
    )


def _are_spellings_told_apart(cells: np.ndarray, weights: np.ndarray) -> bool:
    """Among letters, "a" and "A" each go mostly with itself. A typed "Cat" goes with "cat"."""
    codes, spellings, keys = number_spellings(cells.ravel())
    first, second = codes.reshape(-1, 2).T
    votes = weights * (keys[first] == keys[second]) * np.where(first == second, 1, -1)
    leads = np.bincount(first, votes, minlength=len(spellings))
    return bool((leads[np.bincount(keys)[keys] > 1] > 0).all())


def _count_column(found: PairTable, options: Options) -> int | None:
    """None where each row is one trial."""
    long = found.long
    if "value" in options.columns:
        return find_column(long.header, "value", options.columns)
    free = [at for at, name in enumerate(long.header) if name and at not in found.pair]
    for pattern in COUNT, SHARE:
        if named := [at for at in free if pattern.fullmatch(squeezed(long.header[at]))]:
            return named[0]
    # Among trials the right answers recur. If they do not stand out, this is a table of counts.
    first, second = long.body.cells[:, found.pair].T
    text = long.body.text_columns()
    numeric = [long.header[at] for at in free if at not in text]
    if numeric and (first == second).mean() <= 2.01 / (len({*first}) + 1):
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
