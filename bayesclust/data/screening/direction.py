"""Whether larger values mean more alike, or less."""

import numpy as np

from bayesclust.data.parsed import Clue, Parsed
from bayesclust.data.responses.base import Totals
from bayesclust.errors import InputError, Remark
from bayesclust.pasting import to_paste

TRIPLES = 4000
FEWEST_PAIRS = 10  # fewer have no shape to speak of
FEWEST_RANKED = 8  # items: the ranks of fewer show only which way they lean
# Noise leans with an SD of about 0.3, and reaches the first of these in 1 or 2 data sets of 1,000.
TO_DISTANCES = 1.0
TO_SIMILARITIES = -0.75
RANKS_TO_SIMILARITIES = -0.5
BREACHES = 0.05  # of the triangle inequality, which distances would not make by chance


def find_direction(parsed: Parsed, totals: Totals) -> tuple[bool, tuple[Remark, ...]]:
    """Whether the values are dissimilarities, and why. Weak or conflicting clues are an error."""
    if parsed.is_computed:
        return parsed.clues[0].dissimilarity, ()
    # A file may be named after its study, so its name gives way to what the file itself says.
    said = [clue for clue in parsed.clues if clue.strength == "plain"] or list(parsed.clues)
    shape = _shape_clues(totals)
    seen = [*_diagonal_clues(parsed), *shape]
    for_distances = [clue for clue in said + seen if clue.dissimilarity]
    against = [clue for clue in said + seen if not clue.dissimilarity]
    if not for_distances:
        return False, ()
    is_named = any(clue.dissimilarity for clue in said)
    if not is_named and shape and not shape[0].dissimilarity:
        return False, ()  # the diagonal's zeros only fill its cells
    is_plain = for_distances[0].strength == "plain" or len(for_distances) > 1
    if is_named and is_plain and not against:
        text = f"Larger values were read as less alike, because {for_distances[0].reason}."
        return True, (Remark("dissimilarities", text),)
    raise InputError(_unclear(for_distances, against))


def _unclear(for_distances: list[Clue], against: list[Clue]) -> str:
    text = f"The values may be distances, because {_reasons(for_distances)}."
    if against:
        text += f" But they may be similarities, because {_reasons(against)}."
    return (
        f"{text} If larger values mean less alike, pass {to_paste(dissimilarity=True)}. If they "
        f"mean more alike, pass {to_paste(dissimilarity=False)}."
    )


def _reasons(clues: list[Clue]) -> str:
    return ", and ".join(clue.reason for clue in clues)


def _diagonal_clues(parsed: Parsed) -> list[Clue]:
    """Nothing is more like an item than the item itself."""
    if parsed.diagonal is None or not len(parsed.diagonal):
        return []
    raw = parsed.responses.raw_values()
    if not parsed.diagonal.any():
        return [Clue(True, "hint", "the diagonal is zero")]
    if parsed.diagonal.mean() < np.nanquantile(raw, 0.05):
        return [Clue(True, "hint", "the diagonal has the smallest values")]
    if parsed.diagonal.mean() >= np.nanquantile(raw, 0.95):
        return [Clue(False, "hint", "the diagonal has the largest values")]
    return []


def _shape_clues(totals: Totals) -> list[Clue]:
    """Skewed distances lean as similarities do, but their ranks do not."""
    triples = _triples(*totals)
    n_pairs = min(np.count_nonzero(totals[0]) / 2, triples.shape[1])
    if n_pairs < FEWEST_PAIRS:
        return []
    # The triples share pairs, so it is the number of pairs that limits what chance can do.
    unit = max(0.1, 2 / n_pairs**0.5)
    in_order = np.sort(triples, axis=None)
    ranks = in_order.searchsorted(triples, "left") + in_order.searchsorted(triples, "right")
    lean = _lean(triples) / unit
    rank_lean = _lean(ranks) / unit
    rank_limit = RANKS_TO_SIMILARITIES if len(totals[0]) >= FEWEST_RANKED else 0
    if lean > TO_DISTANCES and rank_lean > 0:
        return [Clue(True, "hint", "a few groups of items have values far below the rest")]
    if lean < TO_SIMILARITIES and rank_lean < rank_limit:
        return [Clue(False, "hint", "a few groups of items have values far above the rest")]
    # Narrow values are all triangles, but then they still are when they are turned round.
    turned = triples.min() + triples.max() - triples
    if len(totals[0]) >= FEWEST_RANKED and _breaches(triples) == 0 and _breaches(turned) > BREACHES:
        return [Clue(True, "hint", "any three values could be the sides of a triangle")]
    return []


def _triples(counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """3 × triples: the means of the pairs among three random items, where all are known."""
    items = np.random.default_rng(0).integers(len(counts), size=(3, TRIPLES))
    first = items[[0, 0, 1]]
    second = items[[1, 2, 2]]
    is_known = (counts[first, second] > 0).all(axis=0)
    pairs = first[:, is_known], second[:, is_known]
    return (sums[pairs] / counts[pairs]).round(12)


def _breaches(triples: np.ndarray) -> float:
    """The share in which one value exceeds the sum of the other two, by more than rounding."""
    low, middle, high = np.sort(triples, axis=0)
    return float((high > 1.05 * (low + middle)).mean())


def _lean(triples: np.ndarray) -> float:
    """From −1, where the odd one of each column's three is the largest, to 1.

    Of three items, two are often alike and the third unlike both, but one is seldom like two that
    are unlike each other. So among three similarities the odd one is the largest, and among three
    distances the smallest.
    """
    low, middle, high = np.sort(triples, axis=0)
    spread = (high - low).sum()
    return float((2 * middle - low - high).sum() / spread) if spread else 0.0
