"""The participants whom the user chose, by their own names or by their groups'."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesclust.data.groups import check_participants
from bayesclust.data.labels import check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.ratings import Ratings
from bayesclust.errors import InputError, as_entries, listed


def named_by(name: str, participants: Sequence[str], groups: Sequence[str]) -> np.ndarray:
    """A mask of the participant of this name, or of the members of the group of this name."""
    is_person = np.isin(participants, [name, name.removeprefix("participant=")])
    if not len(groups):
        return is_person
    is_member = np.isin(groups, [name, name.removeprefix("group=")])
    if is_person.any() and is_member.any() and (is_person != is_member).any():
        raise InputError(
            f"{name!r} could be participant={name} or group={name}. Give one of those."
        )
    return is_person | is_member


def unknown_name(name: str, participants: Sequence[str], groups: Sequence[str]) -> InputError:
    known = listed(participants)
    if groups:
        known += f", or the groups {listed(dict.fromkeys(groups))}"
    return InputError(f"There is no participant {name!r}, only {known}.")


class Selection:
    """`only` and `exclude`.

    A reader drops the unwanted rows as soon as it knows whose they are, so that nothing in them
    can stop it. The names that it met are remembered, and are then no longer unknown.
    """

    def __init__(self, only: object = None, exclude: object = None) -> None:
        self.only = [str(name) for name in as_entries(only)]
        self.exclude = [str(name) for name in as_entries(exclude)]
        self._met: set[str] = set()
        if only is not None and not self.only:
            raise InputError("only is empty, so nobody would be left.")

    def __bool__(self) -> bool:
        return bool(self.only or self.exclude)

    def for_part(self) -> "Selection":
        """One of several files cannot tell whom `only` names, as a file may be the participant."""
        part = Selection(exclude=self.exclude)
        part._met = self._met
        return part

    def keeps(self, participants: Sequence[str], groups: Sequence[str]) -> np.ndarray:
        """A mask of those who may be wanted. A name that is not here may turn up elsewhere."""
        named = {name: named_by(name, participants, groups) for name in self.only + self.exclude}
        self._met.update(name for name in named if named[name].any())
        kept = np.ones(len(participants), dtype=bool)
        if self.only and self._met.issuperset(self.only):
            kept = np.any([named[name] for name in self.only], axis=0)
        for name in self.exclude:
            kept &= ~named[name]
        return kept

    def apply(self, parsed: Parsed) -> Parsed:
        if not self:
            return parsed
        participants = parsed.responses.participants
        groups = parsed.responses.groups
        check_participants(participants, "Choosing participants")
        kept = self.keeps(participants, groups)
        for name in self.only + self.exclude:
            if name not in self._met:
                raise unknown_name(name, participants, groups)
        return without_participants(parsed, ~kept)


def without_participants(parsed: Parsed, is_unwanted: np.ndarray) -> Parsed:
    """As if they had not taken part, and so without the items that only they judged."""
    if is_unwanted.all():
        raise InputError("Every participant is left out, so nobody would be left.")
    if not is_unwanted.any():
        return parsed
    rest = parsed.of_participants(~is_unwanted)
    is_lost = _is_judged(parsed) & ~_is_judged(rest)
    if not is_lost.any():
        return rest
    items = np.flatnonzero(~is_lost).tolist()
    check_item_count(len(items))
    rows = rest.rows if isinstance(rest.responses, Ratings) else None
    return replace(rest, responses=rest.responses.subset(items), rows=rows)


def _is_judged(parsed: Parsed) -> np.ndarray:
    counts = parsed.responses.totals()[0]
    return (counts + counts.T).sum(axis=0) > 0
