"""A mistyped label, which would become an item of its own or split a pile in two."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import permutations

import numpy as np

from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.responses.sortings import Sortings
from bayesclust.errors import Doubt, counted, listed
from bayesclust.pasting import to_paste

VERY_RARE = 8  # a usual item is judged so many times as often
MOST_CHECKED = 50  # of the rarest labels
MOST_PILES = 100  # of one sorter, whose names are compared
ALIKE = 0.65  # difflib's ratio: one wrong letter of three is 0.67
VERY_ALIKE = 0.8
LONG = 7  # letters: such words are seldom one letter apart


def mistyped_items(parsed: Parsed, counts: np.ndarray) -> Iterator[Doubt]:
    """A slip is rare, and is never paired with the label that it stands for."""
    source = parsed.responses
    uses = (source.piles >= 0).sum(axis=0) if isinstance(source, Sortings) else counts.sum(axis=1)
    usual = np.median(uses[uses >= np.median(uses)])
    is_even = uses[np.abs(uses - usual) <= 0.1 * usual].sum() >= 0.7 * uses.sum()
    meant: dict[str, str] = {}
    strangers = []
    for item in np.argsort(uses, stable=True)[:MOST_CHECKED]:
        if not 0 < 2 * uses[item] <= uses.max():
            continue
        label = source.labels[item]
        is_very_rare = VERY_RARE * uses[item] <= usual
        if is_even and 2 * uses[item] <= usual:
            needed = ALIKE
        else:
            needed = VERY_ALIKE if is_very_rare else 1.0
        unpaired = np.flatnonzero((counts[item] == 0) & (uses >= uses[item]))
        others = [source.labels[other] for other in unpaired if other != item]
        others = [other for other in others if other not in meant]
        likeness = [_likeness(label, other) for other in others]
        if others and max(likeness) >= needed:
            meant[label] = others[int(np.argmax(likeness))]
        elif is_even and is_very_rare and uses[item] <= 2:
            strangers.append(label)
    if meant:
        first = next(iter(meant))
        text = (
            f"{listed(meant)} would be an item of its own, but looks like a slip for "
            f"{listed(meant.values())}. {_where(parsed, first)}Correct the file, or pass "
            f"{to_paste(recode=meant)}."
        )
        yield Doubt("labels", text)
    if strangers:
        text = (
            f"{listed(strangers)} occurs only once or twice, where the other items occur about "
            f"{counted(int(usual), 'time')}. {_where(parsed, strangers[0])}If it is a slip, "
            f"correct the file, or pass {to_paste(recode={strangers[0]: 'THE RIGHT LABEL'})}."
        )
        yield Doubt("labels", text)


def _where(parsed: Parsed, label: str) -> str:
    source = parsed.responses
    item = source.labels.index(label)
    if isinstance(source, Ratings):
        index = int(np.argmax((source.first == item) | (source.second == item)))
        return f"See {parsed.locate(index)}. "
    if isinstance(source, Sortings):
        return f"See participant {source.participants[np.argmax(source.piles[:, item] >= 0)]!r}. "
    return ""


def split_piles(sortings: Sortings) -> Iterator[Doubt]:
    """A small pile whose name is nearly that of another pile of the same sorter."""
    if sortings.pile_names is None:
        return
    meant: dict[str, str] = {}
    first_place = ""
    for sorter, piles, names in zip(
        sortings.participants, sortings.piles, sortings.pile_names, strict=True
    ):
        numbers, items, sizes = np.unique(piles, return_index=True, return_counts=True)
        named = [at for at in np.argsort(sizes) if numbers[at] >= 0 and names[items[at]]]
        for one, other in permutations(named[:MOST_PILES], 2):
            typed = names[items[one]]
            usual = names[items[other]]
            is_smaller = sizes[one] == 1 or (sizes[one] <= sizes[other] and len(typed) >= LONG)
            if is_smaller and usual not in meant and _is_slip_for(typed, usual):
                meant[typed] = usual
                first_place = first_place or (
                    f"Participant {sorter!r} put {sortings.labels[items[one]]!r} in the pile "
                    f"{typed!r}, beside a pile {usual!r}."
                )
    if meant:
        text = (
            f"{first_place} If a slip has split one pile, correct the file, or pass "
            f"{to_paste(recode=meant)}."
        )
        yield Doubt("labels", text)


def _is_slip_for(typed: str, usual: str) -> bool:
    """One letter apart. Names such as "bats" and "cats", or "set A" and "set B", are meant."""
    one = _letters(typed)
    other = _letters(usual)
    if one == other:
        return len(one) > 2 and not one[-1].isdigit()
    is_series = any(re.search(r"(\d|\b\w|\b[ivx]+)$", name, re.I) for name in (typed, usual))
    if is_series or min(len(one), len(other)) < 3 or (one[0] != other[0] and len(one) < LONG):
        return False
    blocks = SequenceMatcher(None, one, other).get_matching_blocks()
    return max(len(one), len(other)) - sum(block.size for block in blocks) == 1


def _letters(label: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", label).casefold()))


def _likeness(typed: str, usual: str) -> float:
    """From 0 to 1, which is for labels with the same letters. Numbered items are not alike."""
    one = _letters(typed)
    other = _letters(usual)
    if not one or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return 0.0
    if one != other and sorted(one) == sorted(other):
        return VERY_ALIKE
    return SequenceMatcher(None, one, other).ratio()
