"""Of the pairs that a trial offers, each is chosen with a probability proportional to exp(s).

So similarities are log odds. A constant would cancel, and there is no σ.
"""

from dataclasses import dataclass
from types import ModuleType

import numpy as np
from scipy.special import log_softmax, softmax

from bayesclust.data.cells import dot, in_rows
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.triplets import Triplets
from bayesclust.data.similarity import Similarity
from bayesclust.data.trials import Trials
from bayesclust.errors import InputError
from bayesclust.kernels import dot_kernel
from bayesclust.lazy import cached_property
from bayesclust.model.families.base import Family
from bayesclust.model.rules.base import Rule, Tensor

LOGITS = 10.0  # a feature of this weight decides nearly every trial that it bears on
REACH = 300.0  # log odds: no posterior has mass beyond it, and arithmetic fails not far beyond


def choose(similarities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From (n_trials, n_offers), the position of the offer that each trial chooses."""
    bounds = softmax(similarities, axis=1).cumsum(axis=1)[:, :-1]
    return (rng.random((len(bounds), 1)) > bounds).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Odds:
    """The `Expansion` for choices, where the cells of a question compete."""

    trials: Trials
    deviance: float
    strengths: np.ndarray  # (n_cells,): exp(s)
    totals: np.ndarray  # (n_questions,): the sum of its cells' strengths

    @cached_property
    def _expected_wins(self) -> np.ndarray:
        return self.strengths * (self.trials.occurrence @ (self.trials.times_asked / self.totals))

    @property
    def expected(self) -> np.ndarray:
        return self._expected_wins / self.trials.n_answers.clip(1)

    @property
    def slopes(self) -> np.ndarray:
        return self.trials.wins - self._expected_wins

    @cached_property
    def curvatures(self) -> np.ndarray:
        squares = self.trials.occurrence @ (self.trials.times_asked / self.totals**2)
        return self._expected_wins - self.strengths**2 * squares

    def information(self, columns: np.ndarray) -> np.ndarray:
        trials = self.trials
        halves = np.zeros((len(trials.names), columns.shape[1], columns.shape[1]))
        _add_half_information(
            trials.questions,
            trials.times_asked,
            trials.cells.source,
            self.strengths,
            np.ascontiguousarray(columns),
            halves,
        )
        return halves + halves.mT


@dot_kernel
def _add_half_information(
    questions: np.ndarray,
    times_asked: np.ndarray,
    source: np.ndarray,
    strengths: np.ndarray,
    columns: np.ndarray,
    halves: np.ndarray,
) -> None:
    """Each two cells of a question add n p₁ p₂ (x₁ − x₂)(x₁ − x₂)ᵀ. This adds half of that.

    The rest is its transpose. Outer products are formed once for each cell, and not each question.
    """
    size = columns.shape[1]
    has_third = questions.shape[1] == 3
    partners = np.zeros(columns.shape)
    degrees = np.zeros(len(columns))
    for q in range(len(questions)):
        if times_asked[q] == 0:
            continue
        a = questions[q, 0]
        b = questions[q, 1]
        c = questions[q, -1]
        third = strengths[c] * has_third
        scale = 1 / (strengths[a] + strengths[b] + third)
        p_a = strengths[a] * scale
        p_b = strengths[b] * scale
        p_c = third * scale
        ab = times_asked[q] * p_a * p_b
        ac = times_asked[q] * p_a * p_c
        bc = times_asked[q] * p_b * p_c
        degrees[a] += ab + ac
        degrees[b] += ab + bc
        degrees[c] += ac + bc
        for k in range(size):
            partners[a, k] += ab * columns[b, k] + ac * columns[c, k]
        if has_third:
            for k in range(size):
                partners[b, k] += bc * columns[c, k]
    for cell in range(len(columns)):
        half = halves[source[cell]]
        row = partners[cell]
        for k in range(size):
            row[k] = degrees[cell] / 2 * columns[cell, k] - row[k]
        for j in range(size):
            effect = columns[cell, j]
            if effect != 0:
                for k in range(size):
                    half[j, k] += effect * row[k]


class Choice(Family[Trials]):
    name = "choice"
    subject = "choices (triplets)"
    variable_name = "choice"
    unit = LOGITS
    has_constant = False
    # Where choices are nearly certain, a search would otherwise do anything to mend one surprise.
    least_curvature = 0.002

    def suits(self, responses: Responses) -> bool:
        return isinstance(responses, Triplets)

    def observe(self, data: Similarity, by: str | None) -> Trials:
        assert isinstance(data.responses, Triplets)
        return Trials.of(data.responses, by)

    def check_rule(self, rule: Rule) -> None:
        """Log odds need an unbounded scale, and no trial compares a pair's two directions."""
        if not rule.is_linear or "asymmetry" in rule.shapes:
            raise InputError(
                f"The {rule.name} model does not work with {self.subject}. The contrast and mixed "
                "models do."
            )

    def merged(self, observations: Trials, kinds: np.ndarray) -> Trials:
        return observations.merged(kinds)

    def deviance(self, observations: Trials, similarities: np.ndarray) -> np.ndarray:
        cells = observations.cells
        similarities = similarities.clip(-REACH, REACH)
        log_totals = np.log(observations.incidence @ np.exp(similarities))
        asker = cells.source[observations.questions[:, 0]]
        offered = in_rows(observations.times_asked, asker, cells.n_sources) @ log_totals
        return 2 * (offered - cells.weigh_by_source(observations.wins, similarities))

    def null_deviance(self, observations: Trials) -> float:
        """That of guessing."""
        return 2 * observations.n_observed * float(np.log(observations.offers.shape[1]))

    def expand(self, observations: Trials, similarities: np.ndarray) -> Odds:
        similarities = similarities.clip(-REACH, REACH)
        strengths = np.exp(similarities)
        totals = observations.incidence @ strengths
        loss = dot(observations.times_asked, np.log(totals)) - dot(observations.wins, similarities)
        return Odds(observations, 2 * float(loss), strengths, totals)

    def pointwise(self, observations: Trials, similarities: np.ndarray, sigma: float) -> np.ndarray:
        return log_softmax(similarities[observations.offers.T], axis=0)[0]

    def draw(
        self, observations: Trials, similarities: np.ndarray, sigma: float, rng: np.random.Generator
    ) -> np.ndarray:
        offers = observations.offers
        chosen = offers[np.arange(len(offers)), choose(similarities[offers], rng)]
        return np.bincount(chosen, minlength=len(similarities)) / observations.n_answers

    def add_variable(
        self,
        pm: ModuleType,
        observations: Trials,
        similarities: Tensor,
        sigma: Tensor,
        observe: bool,
    ) -> None:
        model = pm.modelcontext(None)
        model.add_coord("trial", length=len(observations.offers))
        model.add_coord("offer", length=observations.offers.shape[1])
        log_odds = similarities[observations.offers]
        if observe:
            chosen = self.observed_values(observations)
            pm.Categorical("choice", logit_p=log_odds, observed=chosen, dims="trial")
        else:
            pm.Deterministic("mean", log_odds, dims=("trial", "offer"))

    def observed_values(self, observations: Trials) -> np.ndarray:
        return np.zeros(len(observations.offers), dtype=int)  # the chosen pair is listed first
