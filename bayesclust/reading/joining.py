"""Make one data set of several files, sheets, variables or blocks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from bayesclust.data.labels import MAX_CELLS, MIN_ITEMS, as_labels, check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.responses.sortings import Sortings
from bayesclust.data.responses.triplets import Triplets, check_trial_count
from bayesclust.errors import InputError, Note, Remark, counted, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.items import as_column, identify_items
from bayesclust.reading.layouts.confusions import Confusions, from_counts, without_unshown
from bayesclust.reading.layouts.sortings import check_size
from bayesclust.reading.options import Options
from bayesclust.reading.rows import MOST_KINDS
from bayesclust.reading.words import spelling_key

Parts = dict[str, Parsed]


def join(parts: Iterable[tuple[str, Parsed]], noun: str, options: Options) -> Parsed | None:
    """A part that names no participants is one, and goes by the part's name. None for no parts."""
    if not (named := _within_limits(parts, noun)):
        return None
    first = next(iter(named.values()))
    _check_alike(named, noun)
    labels, items, notes = _common_items(named, noun)
    notes = (*_notes(named, noun), *notes)
    layout = f"{counted(len(named), noun)}, {first.layout}"
    if isinstance(first, Confusions):
        counts = np.zeros((len(labels),) * 2)
        for part, own in zip(named.values(), items, strict=True):
            counts[np.ix_(own, own)] += part.counts  # type: ignore[attr-defined]
        summed = from_counts(counts, labels, layout)
        return without_unshown(replace(summed, notes=notes, other_columns=_other_columns(named)))

    participants, raters = _common_participants(named, noun, options)
    sources = [part.responses for part in named.values()]
    gather = {"sortings": _sortings, "triplets": _triplets}.get(first.responses.kind, _ratings)
    joined = gather(labels, participants, zip(sources, raters, items, strict=True))
    joined = replace(joined, groups=_groups(sources, raters, participants, options))
    parsed = list(named.values())
    diagonals = [part.diagonal for part in parsed if part.diagonal is not None]
    return Parsed(
        joined,
        layout,
        tuple({clue[:2]: clue for part in parsed for clue in part.clues}.values()),
        np.concatenate(diagonals) if diagonals else None,
        notes=notes,
        other_columns=_other_columns(named),
        has_typed_piles=any(part.has_typed_piles for part in parsed),
    )


def _other_columns(named: Parts) -> dict[str, pd.Categorical]:
    """Those that every part has. A task's column often has one value in each file."""
    tables = [part.other_columns for part in named.values()]
    shared = [name for name in tables[0] if all(name in table for table in tables)]
    joined = {name: union_categoricals([table[name] for table in tables]) for name in shared}
    return {name: cells for name, cells in joined.items() if len(cells.categories) <= MOST_KINDS}


def _within_limits(parts: Iterable[tuple[str, Parsed]], noun: str) -> Parts:
    """Stop at the first part that passes a limit, before the rest are read."""
    named: Parts = {}
    n_values, n_trials, labels = 0, 0, set[str]()
    for name, part in parts:
        as_labels([name, name][: 1 + (name in named)], noun)
        named[name] = part
        labels.update(map(spelling_key, part.responses.labels))
        check_item_count(max(len(labels), MIN_ITEMS))
        if isinstance(part.responses, Triplets):
            check_trial_count(n_trials := n_trials + len(part.responses.items))
        if (n_values := n_values + part.responses.raw_values().size) > MAX_CELLS:
            raise InputError(f"The {noun}s hold over {MAX_CELLS:,} values, which is the limit.")
    return named


def _check_alike(named: Parts, noun: str) -> None:
    def kind(part: Parsed) -> str:
        if isinstance(part.responses, Triplets):
            return f"{part.responses.task} trials"
        if isinstance(part, Confusions) or isinstance(part.responses, Sortings):
            return "confusions" if isinstance(part, Confusions) else "sortings"
        is_said = any(clue.dissimilarity and clue.strength != "hint" for clue in part.clues)
        return "dissimilarities" if is_said else "ratings"

    if len(kinds := {kind(part): name for name, part in named.items()}) > 1:
        held = " but ".join(f"{name!r} holds {what}" for what, name in kinds.items())
        raise InputError(f"The {noun}s cannot be joined: {held}.")


def _common_items(
    named: Parts, noun: str
) -> tuple[tuple[str, ...], list[np.ndarray], tuple[Note, ...]]:
    own = {name: part.responses.labels for name, part in named.items()}
    are_matrices = not isinstance(next(iter(named.values())).responses, Triplets)
    unlabelled = [x for x in own if are_matrices and own[x] == as_labels(range(len(own[x])))]
    if unlabelled and (odd := [x for x in own if set(own[x]) != set(own[unlabelled[0]])]):
        raise InputError(
            f"The {noun} {unlabelled[0]!r} has {len(own[unlabelled[0]])} items without labels, "
            f"which cannot be matched with the {len(own[odd[0]])} of {odd[0]!r}."
        )
    sizes = [*map(len, own.values())]
    cells = np.array([*chain(*own.values())], dtype=object)
    codes, labels, notes = identify_items(as_column(cells), np.repeat(range(len(own)), sizes))
    check_item_count(len(labels))
    return labels, np.split(codes, np.cumsum(sizes)[:-1]), notes


def _common_participants(
    named: Parts, noun: str, options: Options
) -> tuple[tuple[str, ...], list[np.ndarray]]:
    position: dict[str, int] = {}
    found: dict[str, tuple[str, str]] = {}  # each participant's spelling, and first part
    raters = []
    for name, part in named.items():
        people = part.responses.participants
        if not part.participant_column or options.columns.get("participant") == noun:
            people = (name,) if len(people) < 2 else tuple(f"{name}/{own}" for own in people)
        for person in people:
            _, home = found.setdefault(person.casefold(), (person, name))
            position.setdefault(person.casefold(), len(position))
            if home != name and "participant" not in options.columns:
                one = to_paste(columns={"participant": part.participant_column or ...})
                raise InputError(
                    f"Participant {person!r} is in both {home!r} and {name!r}. If that is one "
                    f"person, pass {one}. If each {noun} is another person, pass "
                    f"{to_paste(columns={'participant': noun})}."
                )
        raters.append(np.array([position[person.casefold()] for person in people]))
    return tuple(person for person, _ in found.values()), raters


def _ratings(labels: tuple[str, ...], people: tuple[str, ...], parts: Iterable[Any]) -> Ratings:
    entries = []
    for source, raters, items in parts:
        if isinstance(source, Ratings):
            rater, first, second, values = source.rater, source.first, source.second, source.values
        else:
            first, second = np.nonzero(~np.isnan(source.values))
            rater, values = np.zeros_like(first), source.values[first, second]
        entries.append((raters[rater], items[first], items[second], values))
    return Ratings(labels, people, *map(np.concatenate, zip(*entries, strict=True)))


def _sortings(labels: tuple[str, ...], people: tuple[str, ...], parts: Iterable[Any]) -> Sortings:
    check_size(len(people), len(labels))
    piles = np.full((len(people), len(labels)), -1)
    names = np.full(piles.shape, "", dtype=object)
    for source, raters, items in parts:
        if (again := (piles[raters] >= 0).any(axis=1)).any():
            person = people[raters[again.argmax()]]
            raise InputError(f"Participant {person!r} has two sortings, and may have one.")
        piles[np.ix_(raters, items)] = source.piles
        names[np.ix_(raters, items)] = "" if source.pile_names is None else source.pile_names
    return Sortings(labels, people, piles, pile_names=names if names.any() else None)


def _triplets(labels: tuple[str, ...], people: tuple[str, ...], parts: Iterable[Any]) -> Triplets:
    own = [(raters[x.rater], items[x.items], x.task) for x, raters, items in parts]
    rater, items, tasks = zip(*own, strict=True)
    return Triplets(labels, people, np.concatenate(rater), np.concatenate(items), tasks[0])


def _groups(
    sources: list[Responses], raters: list[np.ndarray], people: tuple[str, ...], options: Options
) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    memberships = {
        (int(rater), spellings.setdefault(spelling_key(group), group))
        for source, own in zip(sources, raters, strict=True)
        for rater, group in zip(own, source.groups, strict=False)
    }
    counts = Counter(rater for rater, _ in memberships)
    unplaced = [person for at, person in enumerate(people) if counts[at] != 1]
    if "group" in options.columns and unplaced:
        raise InputError(f"Participant {listed(unplaced)} is in no group, or in several.")
    if unplaced or (len(spellings) < 2 and "group" not in options.columns):
        return ()
    return tuple(group for _, group in sorted(memberships))


def _notes(named: Parts, noun: str) -> Iterator[Note]:
    """One of each kind."""
    by_code: dict[str, dict[str, Note]] = {}
    for name, part in named.items():
        for note in part.notes:
            by_code.setdefault(note.code, {}).setdefault(name, note)
    for code, own in by_code.items():
        name, *others = own
        more = f" (and likewise {len(others)} more)" if others else ""
        yield type(own[name])(code, f"In {noun} {name!r}{more}: {own[name]}")
    layouts = {part.layout.casefold(): name for name, part in named.items()}
    if len(layouts) > 1:
        each = "; ".join(f"{name!r} as {named[name].layout}" for name in [*layouts.values()][:3])
        yield Remark("mixed-layouts", f"The {noun}s were not all read alike: {each}.")
