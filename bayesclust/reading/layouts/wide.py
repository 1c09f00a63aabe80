"""A row for each participant, and a column for each pair, as surveys export them."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from bayesclust.data.labels import check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.ratings import Ratings
from bayesclust.errors import InputError, Note, Unclear, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.cells import answers, how_to_recode
from bayesclust.reading.direction import column_clues
from bayesclust.reading.items import as_column, identify_items
from bayesclust.reading.layouts.pair_columns import find_pairs
from bayesclust.reading.layouts.rater_columns import parse_rater_columns
from bayesclust.reading.layouts.sortings import could_be_piles
from bayesclust.reading.listing import Listing
from bayesclust.reading.options import BY_ROW, Options
from bayesclust.reading.pair_names import FEWEST, Pairs, split_pairs
from bayesclust.reading.people import described, participant_column, with_people
from bayesclust.reading.roles import plays, skipped_columns, squeezed, words_of
from bayesclust.reading.rows import is_survey_status, refuse_practice, without_summaries
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.words import (
    distinct,
    is_text,
    spelling_key,
)

TRY_OUTS = {"preview", "surveypreview", "surveytest", "spam", "practice"}


def read(sheet: Sheet) -> Parsed:
    parsed = _parse(sheet.listing, sheet.options)
    if parsed is None:
        found = find_pairs(sheet.listing, sheet.given, declared=True)
        parsed = None if found is None else parse_rater_columns(found, sheet.options)
    if parsed is None:
        raise Unclear(
            "No columns are named after pairs of items, as 'cup_mug' or 'cup and mug' would be, "
            "and there is no column per participant beside two of items."
        )
    return parsed


def read_if_plain(sheet: Sheet) -> Parsed | None:
    if {"item1", "item2", "pair", "item", "pile"} & {*sheet.given}:
        return None
    return _parse(sheet.listing, sheet.options)


def _parse(listing: Listing, options: Options) -> Parsed | None:
    """None if no level of the header names pairs."""
    found = _level_with_pairs(listing, options)
    if found is None:
        return None
    wording, families = found
    pairs = _chosen_family(families, listing, wording, options)
    columns = sorted(pairs)
    # The other columns go by their short names, where they have any.
    listing = listing.named([name or wording[at] for at, name in enumerate(listing.header)])
    header = listing.header
    others = [at for at in range(len(header)) if at not in pairs]
    named = [at for at in others if plays("participant", header[at])] or others
    names = listing.body.cells[:, named[0]] if named else np.full(len(listing), "", object)
    listing = without_summaries(listing, names, columns)
    listing = with_people(listing, _participant_column(listing, pairs, options), options)
    listing.body.check_fits_under(header)
    listing.body.check_lengths(columns[-1] + 1)

    items = identify_items(as_column(np.array([pairs[at] for at in columns], dtype=object)))
    check_item_count(len(items.labels))
    first, second = items.numbers.T
    example = wording[columns[0]]
    around = _around(example, pairs[columns[0]])
    is_grid = (first == second).any() and not is_text(items.labels[0])  # Q1_1_1, Q1_1_2...
    # "A-B" could be a morph or a blend, but "A vs B" is a pair.
    may_be_piles = not words_of(around) and could_be_piles(listing.body.sample().cells[:, columns])
    if not options.layout and (is_grid or may_be_piles):
        raise InputError(
            f"Columns such as {example!r} could be pairs that were rated or items that were "
            f"sorted. Pass {to_paste(layout='wide')} or {to_paste(layout=BY_ROW)}."
        )
    taken = [listing.who, *(at for family in families for at in family)]
    # People's other answers may mention practice, so only the survey's own marks count.
    unmarked = [at for at in others if not _has_try_outs(listing, at)]
    refuse_practice(listing, None, [*taken, *unmarked], options)
    values, bad = answers(listing.body, columns, options.recode)
    if bad.any():
        advice = how_to_recode(listing.body.cells[:, columns][bad], layout="wide")
        listing.body.refuse_text(columns, bad, [wording[at] for at in columns], advice)

    rater, people = listing.raters()
    by = ""
    if listing.who is None:
        rater = np.arange(len(listing))
        people = tuple(str(at + 1) for at in rater)
    elif header[listing.who]:
        by = f", by {header[listing.who]!r}"
    row, column = np.nonzero(~np.isnan(values) & (first != second))
    unused = [name for at, name in enumerate(wording) if at not in taken]
    parsed = Parsed(
        Ratings(
            items.labels, people, rater[row], first[column], second[column], values[row, column]
        ),
        f"wide ratings (a column per pair, such as {example[:80]!r}{by})",
        column_clues(around, example),
        rows=listing.body.rows[row],
        notes=(*items.notes, *_left_out(unused, items.labels)),
    )
    return described(parsed, listing, rater, row, taken, options)


def _has_try_outs(listing: Listing, at: int) -> bool:
    if is_survey_status(listing.header[at], listing.header):
        return True
    return bool(TRY_OUTS & {*map(squeezed, listing.column(at).texts)})


def _level_with_pairs(listing: Listing, options: Options) -> tuple[list[str], list[Pairs]] | None:
    """The level that names the pairs, by words if any does, and each family of such names in it."""
    by_numbers = None
    for level in listing.levels:
        if sum(map(is_text, level)) < FEWEST:
            continue
        if 2 * len({*level} & {*listing.body.cells[: 2 * len(level), 0]}) > len(level):
            return None  # a matrix
        families = []
        names = level
        family = split_pairs(names)
        while family:
            families.append(family)
            names = ["" if at in family else name for at, name in enumerate(names)]
            family = split_pairs(names)
        if families and (options.layout or _is_plain(families[0], listing.body.codes)):
            if any(is_text(one) for one, _ in families[0].values()):
                return level, families
            by_numbers = by_numbers or (level, families)
    return by_numbers


def _is_plain(pairs: Pairs, below: np.ndarray) -> bool:
    """Whether the pairs are many for their items, and are not the labels of a bare matrix."""
    n_items = len({label.casefold() for pair in pairs.values() for label in pair})
    is_square = len(below) == len(pairs) == below.shape[1] and (below == below.T).all()
    return 2 * len(pairs) >= 3 * n_items - 2 and not is_square


def _chosen_family(
    families: list[Pairs], listing: Listing, names: list[str], options: Options
) -> Pairs:
    """Blocks of a survey ask about different pairs. Two measures, such as times, share them."""
    blocks: list[Pairs] = []
    for family in sorted(families, key=min):
        own = {frozenset(map(spelling_key, pair)) for pair in family.values()}
        for block in blocks:
            others = {frozenset(map(spelling_key, pair)) for pair in block.values()}
            if not own & others and frozenset.union(*own) & frozenset.union(*others):
                block.update(family)
                break
        else:
            blocks.append(dict(family))
    if "value" in options.columns:
        column = listing.find("value", options.columns)
        blocks = [block for block in blocks if column in block]
        if not blocks:
            raise InputError(f"Column {options.columns['value']!r} names no pair.")
    if len(blocks) > 1:
        choices = [to_paste(columns={"value": names[min(block)]}) for block in blocks[:3]]
        raise InputError(
            f"There are {len(blocks)} sets of columns that name pairs. Choose a set by any of its "
            f"columns: {' or '.join(choices)}."
        )
    return blocks[0]


def _participant_column(listing: Listing, pairs: Pairs, options: Options) -> int | None:
    """Each row is a person anyway, so a column with gaps is passed over."""
    is_full = np.count_nonzero(listing.body.codes, axis=0) == len(listing)
    who = participant_column(
        listing, options, [*pairs, *np.flatnonzero(~is_full)], is_row_each=True
    )
    if who is None and min(pairs) == 1 and is_full[0]:
        return 0 if len(distinct(listing.body.codes[:, 0])) == len(listing) else None
    return who


def _around(name: str, items: Sequence[str]) -> str:
    for item in sorted(items, key=len, reverse=True):
        name = name.replace(item, " ", 1)
    return name.casefold()


def _left_out(names: list[str], labels: Sequence[str]) -> Iterator[Note]:
    """A pair's column that is worded differently, or has a slip, must not vanish."""
    words = [label for label in labels if is_text(label)]
    if not words:
        return
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    item = re.compile(rf"(?<![^\W_])({pattern})(?![^\W_])", re.IGNORECASE)
    suspects = [name for name in names if item.search(name)]
    reason = f"it mentions an item, but is not worded as a pair of {listed(labels, 3)}"
    yield from skipped_columns(suspects, reason)
