"""Of the pairs that a trial offers, each is chosen with a probability proportional to exp(s).

So similarities are log odds. A constant would cancel, and there is no σ. Rules and priors take
weights on a unit scale, and here one unit is `LOGITS` of log odds.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from bayesclust.data.trials import Trials
from bayesclust.errors import InputError
from bayesclust.kernels import dot_kernel
from bayesclust.model.rules.base import Rule

LOGITS = 10.0  # a feature of this weight decides nearly every trial that it bears on
REACH = 300.0  # log odds: no posterior has mass beyond it, and arithmetic fails not far beyond


def dot(vector: np.ndarray, other: np.ndarray) -> Any:
    """Without BLAS, whose threads would take longer to wake, and would crowd out the search's."""
    return np.einsum("i,i...", vector, other)


class Odds(NamedTuple):
    """What similarities say about the trials."""

    trials: Trials
    loss: Any  # minus the log likelihood
    strengths: np.ndarray  # by offer: exp(s)
    totals: np.ndarray  # by question

    def expected_wins(self) -> np.ndarray:
        return self.strengths * (self.trials.occurrence @ (self.trials.counts / self.totals))

    def pulls(self) -> np.ndarray:
        """The log likelihood's slope in each offer's similarity."""
        return self.trials.wins - self.expected_wins()

    def bends(self) -> np.ndarray:
        """Minus its second derivative in each."""
        squares = self.trials.occurrence @ (self.trials.counts / self.totals**2)
        return self.expected_wins() - self.strengths**2 * squares

    def information(self, columns: np.ndarray) -> np.ndarray:
        """Fisher's, for each source, about parameters with these effects on each offer."""
        trials, size = self.trials, columns.shape[1]
        result, own = np.zeros((len(trials.names), size, size)), np.ascontiguousarray(columns)
        _add_information(
            trials.questions, trials.counts, trials.source, self.strengths, own, result
        )
        return result + result.mT


@dot_kernel
def _add_information(
    questions: np.ndarray,
    counts: np.ndarray,
    source: np.ndarray,
    strengths: np.ndarray,
    columns: np.ndarray,
    result: np.ndarray,
) -> None:
    """Each two offers of a question add n p₁ p₂ (x₁ − x₂)(x₁ − x₂)ᵀ. This adds half of that.

    The rest is its transpose. Outer products are formed once for each offer, and not each question.
    """
    size, has_third = columns.shape[1], questions.shape[1] == 3
    partners, degrees = np.zeros(columns.shape), np.zeros(len(columns))
    for q in range(len(questions)):
        if counts[q] == 0:
            continue
        a, b, c = questions[q, 0], questions[q, 1], questions[q, -1]
        one, two, three = strengths[a], strengths[b], strengths[c] * has_third
        scale = 1 / (one + two + three)
        one, two, three = one * scale, two * scale, three * scale
        ab, ac, bc = counts[q] * one * two, counts[q] * one * three, counts[q] * two * three
        degrees[a] += ab + ac
        degrees[b] += ab + bc
        degrees[c] += ac + bc
        for k in range(size):
            partners[a, k] += ab * columns[b, k] + ac * columns[c, k]
        for k in range(size * has_third):
            partners[b, k] += bc * columns[c, k]
    for offer in range(len(columns)):
        own, row = result[source[offer]], partners[offer]
        for k in range(size):
            row[k] = degrees[offer] / 2 * columns[offer, k] - row[k]
        for j in range(size):
            effect = columns[offer, j]
            if effect != 0:
                for k in range(size):
                    own[j, k] += effect * row[k]


@dataclass(frozen=True)
class Choice:
    name = "choice"
    is_least_squares = False

    def check_rule(self, rule: Rule) -> None:
        """Log odds need an unbounded scale, and no trial compares a pair's two directions."""
        if not rule.is_linear or rule.asymmetry is not None:
            raise InputError(
                f"The {rule.name} model does not work with choices (triplets). The contrast and "
                "mixed models do."
            )

    def odds(self, trials: Trials, similarities: np.ndarray) -> Odds:
        """From each offer's similarity. For the loss alone, there may be a column per draw."""
        similarities = similarities.clip(-REACH, REACH)
        totals = trials.incidence @ (strengths := np.exp(similarities))
        loss = dot(trials.counts, np.log(totals)) - dot(trials.wins, similarities)
        return Odds(trials, loss, strengths, totals)

    def draw(self, rng: np.random.Generator, similarities: np.ndarray) -> np.ndarray:
        """From trials × offers, the position of the one chosen."""
        bounds = softmax(similarities, axis=1).cumsum(axis=1)[:, :-1]
        return (rng.random((len(bounds), 1)) > bounds).sum(axis=1)

    def variable(self, pm: Any, name: str, similarities: Any, **options: Any) -> Any:
        return pm.Categorical(name, logit_p=similarities, **options)


CHOICE = Choice()
