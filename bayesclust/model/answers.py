"""The probability of each answer in new trials."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from bayesclust.data.responses.triplets import ANCHOR, NewTrials, Triplets, offered_pairs
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, Notice, listed, notify
from bayesclust.model.basis import Basis
from bayesclust.model.solution import Solution

EVERYONE = -1  # in place of a row of weights


def task_of(data: Similarity) -> str:
    if not isinstance(data.responses, Triplets):
        raise InputError("Only a fit to choices (triplets) gives probabilities of answers.")
    return data.responses.task


class Answers(NamedTuple):
    trials: NewTrials
    log_probabilities: np.ndarray  # (n_trials, n_offers)

    @classmethod
    def of(
        cls,
        trials: NewTrials,
        solution: Solution,
        groups: dict[str, str],
        everyone: np.ndarray,
        tables: Sequence[pd.DataFrame],
    ) -> Self:
        """From everyone's (n_items, n_items) similarities, and any tables of people's own weights.

        Those are by participant or by group, as their index is named. The first that has a trial's
        participant is used.
        """
        first, second = offered_pairs(trials.items, trials.task)
        similarities = everyone[first, second]
        if tables and trials.participants is not None:
            rows = _rows_of_weights(trials, groups, tables)
            weights = pd.concat(tables).to_numpy()
            weights = np.where(np.isnan(weights), solution.weights, weights)
            is_known = rows != EVERYONE
            members = solution.members
            for offer in range(first.shape[1]):
                basis = Basis.of(members[first[is_known, offer]], members[second[is_known, offer]])
                design = solution.rule.designs(basis)[0][:, :-1]
                similarities[is_known, offer] = (design * weights[rows[is_known]]).sum(axis=1)
        return cls(trials, log_softmax(similarities, axis=1))

    @property
    def probabilities(self) -> pd.DataFrame:
        values = np.exp(self.log_probabilities)
        if self.trials.task == ANCHOR:
            return pd.DataFrame(values, self.trials.rows, self.trials.columns[1:])
        # Each pair leaves one item out, in the reverse order.
        return pd.DataFrame(values[:, ::-1], self.trials.rows, self.trials.columns)

    @property
    def log_loss(self) -> float:
        if not self.trials.are_answered:
            raise InputError('log_loss needs the answers too: pass read(..., layout="triplets").')
        return float(-self.log_probabilities[:, 0].mean())


def _rows_of_weights(
    trials: NewTrials, groups: dict[str, str], tables: Sequence[pd.DataFrame]
) -> np.ndarray:
    """(n_trials,): whose weights each takes, as a row of the tables one below the other."""
    people = pd.Series(trials.participants, dtype=object)
    names = {"participant": people, "group": people.map(groups | trials.groups)}
    rows = np.full(len(people), EVERYONE)
    n_before = 0
    for table in tables:
        found = table.index.get_indexer(names[table.index.name])
        rows = np.where((rows == EVERYONE) & (found >= 0), n_before + found, rows)
        n_before += len(table)
    strangers = people[rows == EVERYONE].unique()
    if len(strangers):
        text = (
            f"Participant {listed(strangers)} has no weights here, so the mean weights were used. "
            "A fit without by suits new people better."
        )
        notify(Notice("new-participants", text))
    return rows
