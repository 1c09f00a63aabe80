"""Which participants there are, and which group each one is in."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from bayesclust.data.responses.base import Responses
from bayesclust.errors import InputError, as_list, listed


def check_participants(participants: Sequence[str], what: str, least: int = 1) -> None:
    if not participants:
        raise InputError(f"{what} needs each participant's answers, and these data name nobody.")
    if len(participants) < least:
        raise InputError(f"{what} needs at least {least} participants, not {len(participants)}.")


def chosen_participants(wanted: Iterable[object], participants: Sequence[str]) -> np.ndarray:
    """A mask of the wanted participants."""
    check_participants(participants, "Choosing participants")
    names = dict.fromkeys(map(str, as_list(wanted)))
    if not names:
        raise InputError("participants is empty, so nobody would be left.")
    unknown = [name for name in names if name not in set(participants)]
    if unknown:
        raise InputError(f"There is no participant {listed(unknown)}, only {listed(participants)}.")
    return np.array([name in names for name in participants])


def as_groups(groups: object, participants: Sequence[str]) -> tuple[str, ...]:
    """Each participant's group, in their order. People who did not take part are ignored."""
    check_participants(participants, "with_groups")
    if not isinstance(groups, Mapping | pd.Series):
        raise InputError(
            f"groups must be a dict or Series from participant to group, not a "
            f"{type(groups).__name__}."
        )
    known: dict[str, str] = {}
    for name, group in groups.items():
        if not pd.api.types.is_scalar(group):
            raise InputError(f"groups must give each participant one group, not {name!r}: {group}.")
        if pd.isna(group) or not str(group).strip():
            continue
        if known.setdefault(str(name), str(group)) != str(group):
            both = listed([known[str(name)], group])
            raise InputError(f"Participant {str(name)!r} is in two groups: {both}.")
    absent = [name for name in participants if name not in known]
    if absent:
        raise InputError(
            f"No group is given for participant {listed(absent)}. Give one, or leave them out."
        )
    return tuple(known[name] for name in participants)


def numbered(groups: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each participant's group as a number, and the groups' names in order of appearance."""
    codes, names = pd.factorize(np.array(groups, dtype=object))
    return codes, tuple(names)


def draw_participants(
    responses: Responses, by: str | None, count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Draw them with replacement, and within their groups if it is the groups that have weights."""
    group = np.zeros(len(responses.participants), dtype=int)
    if by == "group":
        group = numbered(responses.groups)[0]
    sizes = np.bincount(group)
    starts = sizes.cumsum() - sizes
    in_order = np.argsort(group, stable=True)
    for _ in range(count):
        yield in_order[starts[group] + rng.integers(sizes[group])]
