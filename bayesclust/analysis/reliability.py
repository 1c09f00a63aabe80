"""Whether other participants would give the same means, and how many a study needs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from bayesclust.analysis.agreement import flag_notices, participant_table, split_halves
from bayesclust.data.groups import check_participants
from bayesclust.data.similarity import (
    Similarity,
    as_similarity,
    with_reversed_raters,
)
from bayesclust.data.sources import Sources
from bayesclust.errors import InputError, Notice, check_probability, notify
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Result):
    """How far the participants agree. Made by `reliability`.

    Attributes
    ----------
    data : Similarity
    between_halves : float
        The correlation between the pairs' means in two random halves of the participants.
    split_half : float
        That, stepped up to the whole sample (Spearman-Brown): the share of the means' variance that
        is not noise, and so the VAF that a perfect model would have.
    participants : DataFrame
        A row for each: any `group`, `n_pairs`, the `mean` and `sd` of their ratings in the data's
        units, their `agreement` (a correlation) with the others' mean, `flagged`, and `flag`, which
        is "careless", "reversed", "constant" or "".
    notices : tuple of str
    """

    data: Similarity
    between_halves: float
    split_half: float
    participants: pd.DataFrame

    def needed(self, reliability: float = 0.9) -> int:
        """Return how many such participants it takes to reach this `split_half`."""
        wanted = check_probability("reliability", reliability)
        now = self.split_half
        if now == 0:
            raise InputError("The participants do not agree at all, so no number would be enough.")
        n = len(self.data.participants)
        now_rated = Sources.of_participants(self.data.responses, self.data.scale).pairs.mean_count

        def rated(people: float, share: float) -> float:
            """A rated pair's mean count. In a sparse design, new people mostly rate new pairs."""
            return people * share / (1 - (1 - share) ** people)

        target = now_rated * wanted / (1 - wanted) * (1 - now) / now
        if target <= 1:
            return 1
        share = 1 if now_rated > n - 1e-9 else brentq(lambda x: rated(n, x) - now_rated, 1e-12, 1)
        return math.ceil(brentq(lambda x: rated(x, share) - target, 1, 2 * target / share) - 1e-6)

    @property
    def notices(self) -> tuple[Notice, ...]:
        return tuple(flag_notices(self.participants))


def reliability(data: Any, *, random_seed: RandomSeed = 0) -> Reliability:
    """Measure how far the participants agree, and flag any who seem careless or reversed.

    It needs no features. Its table also lists anyone who was left out for reversing the scale.
    For choices, a person's value for a pair is its share of wins in their own trials.

    Parameters
    ----------
    data : Similarity, or a participant × item × item array
    random_seed : int, Generator or None, default 0
        For the random halves.
    """
    data = as_similarity(data)
    check_participants(data.participants, "reliability", least=2)
    people = Sources.of_participants(data.responses, data.scale)
    between, whole = split_halves(people, np.random.default_rng(resolve_seed(random_seed)))
    if np.isnan(whole):
        raise InputError(
            "reliability needs pairs that several participants judged, with answers that differ "
            "from pair to pair. These data have too few."
        )
    everyone = with_reversed_raters(data)
    table = participant_table(everyone, Sources.of_participants(everyone.responses, everyone.scale))
    result = Reliability(data, between, whole, table)
    notify(*result.notices)
    return result
