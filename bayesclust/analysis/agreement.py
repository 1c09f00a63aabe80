"""How far participants agree: halves of them with each other, and each one with the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.analysis.tuning import TUNING
from bayesclust.data.agreement import (
    FEWEST_PAIRS,
    Answers,
    fisher,
    reach_of_chance,
    reversed_raters,
)
from bayesclust.data.groups import numbered
from bayesclust.data.similarity import Similarity
from bayesclust.data.sources import MAX_RATINGS, Sources, count_ratings
from bayesclust.errors import Notice, listed


def split_halves(people: Sources, rng: np.random.Generator) -> tuple[float, float]:
    """The correlation between random halves' means, and the reliability of everyone's mean.

    What the halves share is signal, and their difference gives one rating's noise. If everyone
    rated every pair, the second figure is the first stepped up by Spearman and Brown's formula.
    Otherwise a pair counts by its number of ratings, as it does in a fit.
    """
    ratings = people.as_table(people.means)
    rated = people.as_table(people.weights())
    totals = ratings.sum(axis=0)
    counts = rated.sum(axis=0)
    by_split = []
    for _ in range(TUNING.n_splits):
        half = (rng.permutation(len(people.names)) % 2).astype(float)
        total = half @ ratings
        count = half @ rated
        is_in_both = (count > 0) & (count < counts)
        if is_in_both.sum() < FEWEST_PAIRS:
            continue
        sizes = np.array([count, counts - count])[:, is_in_both]
        means = np.array([total, totals - total])[:, is_in_both] / sizes
        (one, signal), (_, other) = np.cov(means)
        noise = (one + other - 2 * signal) / (1 / sizes).sum(axis=0).mean()
        by_split.append([signal, np.sqrt(one * other), noise])
    signal, spread, noise = np.mean(by_split, axis=0) if by_split else (0, 0, 0)
    if spread <= 0:
        return np.nan, np.nan
    shared = max(signal, 0)
    return float(signal / spread), float(shared / (shared + noise / counts.mean()))


def _agreement(
    people: Sources, trusted: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each one's correlation with the trusted others in their group, and its number of pairs."""
    pair_in_group = group[people.source] * people.n_items**2 + people.position
    answers = replace(_answers(people), pair=np.unique(pair_in_group, return_inverse=True)[1])
    return answers.correlations(answers.consensus(trusted.astype(float)))


def _answers(people: Sources) -> Answers:
    return Answers(people.source, people.position, people.means, len(people.names))


def _has_an_ally(people: Sources, who: int, typical: float) -> bool:
    """Whether someone agrees with this person far beyond chance, as in a minority's strategy."""
    pair = people.cells.pair
    ratings = np.full(len(people.cells.first), np.nan)
    ratings[pair[people.slices[who]]] = people.means[people.slices[who]]
    r, n = _answers(people).correlations(np.where(people.source == who, np.nan, ratings[pair]))
    return bool(((r > typical / 2) & (r * np.sqrt(n) > TUNING.allied)).any())


def _flags(people: Sources, agreement: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Only someone who is clearly below the typical participant can be flagged."""
    flags = np.full(len(n), "", dtype=object)
    is_judged = ~np.isnan(agreement)
    typical = np.median(agreement[is_judged]) if is_judged.sum() > 2 else 0.0
    if typical > 0:
        chance = reach_of_chance(n)
        usual = fisher(typical)
        is_low = fisher(agreement) < np.minimum(
            usual - chance, np.clip(chance, usual / 5, usual / 2)
        )
        for who in np.flatnonzero(is_low).tolist():
            flags[who] = "" if _has_an_ally(people, who, typical) else "careless"
    squares = np.bincount(people.source, people.centred(people.means) ** 2)
    is_flat = (squares < 1e-20) & (people.sizes >= TUNING.flat_pairs)
    if is_flat.mean() < 0.5:
        flags[is_flat] = "constant"
    return flags


def participant_table(data: Similarity, people: Sources) -> pd.DataFrame:
    everyone = np.zeros(len(people.names), dtype=int)
    is_reversed = reversed_raters(_answers(people))
    trusted = ~is_reversed
    for _ in range(2):  # the second time without those flagged, who blur the consensus
        agreement, n = _agreement(people, trusted, everyone)
        flags = _flags(people, np.where(is_reversed, np.nan, agreement), n)
        flags[is_reversed] = "reversed"
        trusted = flags == ""
    raw = pd.Series(data.scale.to_raw(people.means)).groupby(people.source)
    table = pd.DataFrame({"n_pairs": people.sizes, "mean": raw.mean(), "sd": raw.std()})
    table["agreement"] = agreement
    groups = data.responses.groups
    if groups:
        group = numbered(groups)[0]
        for number in np.unique(group[~trusted]):  # a group may differ from the rest, and be right
            is_in = group == number
            if is_in.sum() >= TUNING.fewest_participants:
                within, n = _agreement(people, trusted | is_in, group)
                fits_in = _flags(people, np.where(is_in, within, np.nan), n) == ""
                flags[is_in & fits_in & (flags == "careless")] = ""
        table.insert(0, "group", groups)
    table = table.assign(flag=flags, flagged=flags != "")
    return table.set_axis(pd.Index(people.names, name="participant"))


REASONS = {
    "careless": "agreed with the others little or no better than chance (a hard task or a rare "
    "strategy can do that too)",
    "reversed": "answered against the others, as if the scale were reversed",
    "constant": "gave every pair the same answer",
}


def flag_notices(table: pd.DataFrame) -> Iterator[Notice]:
    parts = [
        f"{listed(table.index[table['flag'] == flag], 8)} {reason}"
        for flag, reason in REASONS.items()
        if (table["flag"] == flag).any()
    ]
    if parts:
        who = "Participants" if table["flagged"].sum() > 1 else "Participant"
        yield Notice(
            "flagged",
            f"{who} {'; '.join(parts)}. See reliability (bayesclust reliability). To leave "
            "someone out, read the data with exclude= (--exclude NAME).",
        )


def screening_notices(data: Similarity) -> Iterator[Notice]:
    """For any data: nothing for too few participants or too many ratings.

    Any large study has a few who go their own way, and the intervals allow for them.
    """
    if len(data.participants) <= 2 or count_ratings(data.responses) > MAX_RATINGS:
        return
    table = participant_table(data, Sources.of_participants(data.responses, data.scale))
    is_careless = table["flag"] == "careless"
    if is_careless.mean() < TUNING.harmless_share:
        table = table[~is_careless]
    yield from flag_notices(table)
