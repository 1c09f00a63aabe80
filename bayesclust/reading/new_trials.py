"""Trials to predict, with or without their answers."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from bayesclust.data.labels import positions
from bayesclust.data.responses.triplets import ANCHOR, COLUMNS, NewTrials, Triplets
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, listed
from bayesclust.reading.roles import find_column
from bayesclust.reading.words import as_text

TrialsLike = Similarity | pd.DataFrame | Iterable[Iterable[object]]
SHAPE = 'trials must be the result of read(..., layout="triplets"), or rows of three items.'


def parse_trials(trials: object, labels: Sequence[str], task: str) -> NewTrials:
    """Triplets have their own task. Plain rows are of the one given."""
    if isinstance(trials, Similarity):
        triplets = trials.responses
        if not isinstance(triplets, Triplets):
            raise InputError(f"These data ({trials.layout}) hold no choices (triplets) to predict.")
        items = np.array(positions(triplets.labels, labels, "A trial"))[triplets.items]
        people = None
        if trials.participants:
            people = np.array(trials.participants, object)[triplets.rater]
        index = pd.RangeIndex(len(items), name="trial")
        columns = list(COLUMNS[triplets.task])
        return NewTrials(items, triplets.task, index, columns, people, trials.groups, True)
    if isinstance(trials, str | dict) or not isinstance(trials, Iterable):
        raise InputError(SHAPE)
    frame = trials if isinstance(trials, pd.DataFrame) else pd.DataFrame(list(trials))
    who, shown = _columns([*map(str, frame.columns)], task)
    codes, names = pd.factorize(frame.iloc[:, shown].map(as_text).to_numpy(object).ravel())
    items = np.array(positions(names, labels, "A trial"), dtype=int)[codes].reshape(-1, 3)
    repeats = (items == np.roll(items, 1, axis=1)).any(axis=1)
    if repeats.any():
        raise InputError(f"Trial {frame.index[repeats.argmax()]} shows an item twice.")
    people = None if who is None else frame.iloc[:, who].map(as_text).to_numpy(object)
    return NewTrials(items, task, frame.index, list(frame.columns[shown]), people, {}, False)


def _columns(header: list[str], task: str) -> tuple[int | None, list[int]]:
    """The positions of any participant's column, and of the three items', anchor first."""
    who = find_column(header, "participant", {})
    if set(COLUMNS[task]) <= set(header):
        return who, [*map(header.index, COLUMNS[task])]
    shown = [column for column in range(len(header)) if column != who]
    if len(shown) != 3:
        raise InputError(f"{SHAPE} These have the columns {listed(header, 10) or '(none)'}.")
    if find_column(header, "odd" if task == ANCHOR else "anchor", {}) is not None:
        raise InputError(
            f"The fit is of {task} trials, but the columns {listed(header)} suggest the other task."
            ' To predict that, pass read(..., layout="triplets").'
        )
    anchor = find_column(header, "anchor", {})
    if task == ANCHOR and anchor is None and not header[shown[0]].isdecimal():
        raise InputError(f'Which of {listed(header)} is the anchor is unclear. Call it "anchor".')
    return who, sorted(shown, key=lambda column: column != anchor)
