"""The probability of each answer in new trials."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from bayesclust.analysis.labelled import Labelled
from bayesclust.data.responses.triplets import ANCHOR, offered_pairs
from bayesclust.data.similarity import triplets_of
from bayesclust.errors import InputError, Notice, listed, notify
from bayesclust.model.logit import pair_design
from bayesclust.reading.new_trials import NewTrials, parse_trials


class Answers(NamedTuple):
    trials: NewTrials
    log_probabilities: np.ndarray  # trials × offers

    @classmethod
    def of(cls, fit: Labelled, trials: Any, everyone: pd.DataFrame, *own: Any) -> Self:
        """From everyone's similarities, and any tables of weights by participant, then by group."""
        if (fitted := triplets_of(fit.data)) is None:
            raise InputError("Only a fit to choices (triplets) gives probabilities of answers.")
        new = parse_trials(trials, fitted.labels, fitted.task)
        first, second = offered_pairs(new.items, new.task)
        similarities = everyone.to_numpy()[first, second]
        if fit.by and new.participants is not None:
            rows, weights = _rows(fit, new, own), pd.concat(own).fillna(fit.weights).to_numpy()
            for row, at in pd.Series(rows).groupby(rows).indices.items():
                if row >= 0:
                    design = pair_design(
                        fit.solution.rule, fit.solution.members, first[at], second[at]
                    )
                    similarities[at] = design @ weights[row]
        return cls(new, log_softmax(similarities, axis=1))

    @property
    def probabilities(self) -> pd.DataFrame:
        values, names = np.exp(self.log_probabilities), self.trials.columns
        if self.trials.task == ANCHOR:
            return pd.DataFrame(values, self.trials.index, names[1:])
        return pd.DataFrame(values[:, ::-1], self.trials.index, names)  # each pair leaves one out

    @property
    def losses(self) -> np.ndarray:
        if not self.trials.are_answered:
            raise InputError('log_loss needs the answers too: pass read(..., layout="triplets").')
        return -self.log_probabilities[:, 0]

    @property
    def log_loss(self) -> float:
        return float(self.losses.mean())


def _rows(fit: Labelled, new: NewTrials, tables: tuple[pd.DataFrame, ...]) -> np.ndarray:
    """Whose weights each trial takes, or −1 for everyone's."""
    people = pd.Series(new.participants, dtype=object)
    names = {"participant": people, "group": people.map(fit.data.groups | new.groups)}
    rows, before = np.full(len(people), -1), 0
    for own in tables:
        found = own.index.get_indexer(names[own.index.name])
        rows, before = np.where((rows < 0) & (found >= 0), before + found, rows), before + len(own)
    if (rows < 0).any():
        text = (
            f"Participant {listed(people[rows < 0].unique())} has no weights here, so the mean "
            "weights were used. A fit without by suits new people better."
        )
        notify(Notice("new-participants", text))
    return rows
