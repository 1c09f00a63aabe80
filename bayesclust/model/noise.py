"""σ, the SD of the noise in a pair's mean: everyone's, or else one participant's or group's."""

from collections.abc import Iterator

import numpy as np

from bayesclust.data.groups import numbered
from bayesclust.data.observations import Observations
from bayesclust.data.pairs import Pairs
from bayesclust.data.responses.base import Responses
from bayesclust.data.similarity import Similarity
from bayesclust.data.sources import Sources
from bayesclust.errors import InputError, Notice, check_positive
from bayesclust.model.families.base import Family
from bayesclust.model.sources import Means

DEFAULT_UNIT_SIGMA = 0.1
# Outside these bounds, on the unit scale, rounding in the sums of squares decides the scores.
UNIT_SIGMA_LIMITS = (1e-6, 1e6)
# The residual SD, as a multiple of σ, beyond which the two disagree. Too small a σ overstates
# certainty, so that side is the stricter.
RESIDUAL_RATIO_LIMITS = (0.4, 1.5)


def is_auto(sigma: object) -> bool:
    return isinstance(sigma, str) and sigma.lower() == "auto"


def no_sigma_error(family: Family, option: str) -> InputError:
    lacks = "no σ" if family.has_constant else "no σ and no constant"
    return InputError(
        f"{family.subject.capitalize()} have {lacks}: the weights say how consistent they are. "
        f"Leave out {option}."
    )


def on_unit_scale(data: Similarity, sigma: float | None) -> float:
    """A family without a σ has a dispersion of 1."""
    return 1.0 if sigma is None else sigma / data.scale.width


def sigma_for(
    family: Family, data: Similarity, sigma: object, observations: Observations
) -> tuple[float | None, tuple[Notice, ...]]:
    """`resolve_sigma`, or None if the family has no σ."""
    if family.has_sigma:
        return resolve_sigma(data, sigma, as_means(observations))
    if sigma is not None:
        raise no_sigma_error(family, "sigma (--sigma)")
    return None, ()


def as_means(observations: Observations) -> Means:
    """The observations of a family that has a σ."""
    assert isinstance(observations, Pairs | Sources)
    return observations


def resolve_sigma(
    data: Similarity, sigma: object, means: Means | None = None
) -> tuple[float, tuple[Notice, ...]]:
    """Return σ in the data's own units, and a notice if it was assumed."""
    means = means or data.pairs
    if sigma is None:
        return _default_sigma(data, means)
    if is_auto(sigma):
        raise InputError(
            'sigma="auto" finds σ with the features, so only search, analyse and sample_structures '
            "take it. Here, give a number, such as the sigma of their result."
        )
    if isinstance(sigma, str):
        if sigma.lower() not in ("sem", "sd"):
            raise InputError(
                f'sigma must be a positive number, "auto", "sem" or "sd", not {sigma!r}.'
            )
        estimate = _estimate(data, sigma.lower(), means)
        if estimate is None:
            raise InputError(
                f"sigma={sigma!r} needs pairs that several participants rated differently, and "
                "these data have none. Give sigma as a number."
            )
        return estimate, ()
    value = check_positive("sigma", sigma)
    low, high = (limit * data.scale.width for limit in UNIT_SIGMA_LIMITS)
    if not low <= value <= high:
        raise InputError(
            f"sigma must lie between {low:g} and {high:g} for these data, not {value:g}."
        )
    return value, ()


def sigma_notices(sigma: float, spread: float, residual_sd: float) -> Iterator[Notice]:
    ratio = residual_sd / sigma
    if sigma > spread:
        yield Notice(
            "sigma-above-spread",
            f"σ ({sigma:.3g}) exceeds the SD of the data themselves ({spread:.3g}), so it "
            "treats all their variation as noise. Check σ and its units.",
        )
    elif ratio < RESIDUAL_RATIO_LIMITS[0]:
        yield Notice(
            "sigma-too-large",
            f"σ ({sigma:.3g}) is far above the residual SD ({residual_sd:.3g}). Intervals "
            "will be too wide, and a search may miss real features. Consider a smaller σ.",
        )
    elif ratio > RESIDUAL_RATIO_LIMITS[1]:
        yield Notice(
            "sigma-too-small",
            f"σ ({sigma:.3g}) is far below the residual SD ({residual_sd:.3g}): either σ "
            "is too small or features are missing. Intervals will be too narrow.",
        )


def _default_sigma(data: Similarity, means: Means) -> tuple[float, tuple[Notice, ...]]:
    sem = _estimate(data, "sem", means)
    if sem is not None:
        return sem, ()
    if data.stated_sigma is not None:
        value = data.stated_sigma
        reason = "the file's sigma_emp"
    else:
        value = DEFAULT_UNIT_SIGMA * data.scale.width
        reason = f"{DEFAULT_UNIT_SIGMA} of the scale"
    text = (
        f"No sigma was given, so σ is {value:.3g} ({reason}). It decides how many features are "
        "kept: pass sigma (--sigma) if you know how noisy the data are."
    )
    return value, (Notice("sigma-assumed", text),)


def participants_noise(data: Similarity, means: Means) -> float:
    """The standard error of a cell's mean, less the raters' offsets; 0 where nothing shows it.

    An offset moves every pair alike, and so goes into the constant.
    """
    sem = None if means.mean_count == 1 else _estimate(data, "sem", means)
    if sem is None:
        return 0.0
    freedom = means.n_observed * (means.mean_count - 1)
    replicates = _replicates(data, means)
    n_raters = [int(np.count_nonzero(people.pairs_per_participant())) for people in replicates]
    n_offsets = sum(max(count - 1, 0) for count in n_raters)
    if freedom < n_offsets + 0.5:
        return 0.0
    offset_squares = sum(people.offset_squares() for people in replicates) / means.mean_count
    squares = sem**2 * freedom - offset_squares
    return float(np.sqrt(max(squares, 0) / (freedom - n_offsets)))


def _replicates(data: Similarity, means: Means) -> list[Responses]:
    """The sets of people whose disagreement is noise: each group, or failing that, everyone."""
    if means.by != "group" or means.mean_count == 1:
        return [data.responses]
    group, names = numbered(data.responses.groups)
    return [data.responses.of_participants(group == number) for number in range(len(names))]


def _estimate(data: Similarity, method: str, means: Means) -> float | None:
    """Estimate σ from the spread between ratings of the same pair, if there is any."""
    if data.counts.max() == 1:
        return None
    squares = np.zeros(0)
    freedom = np.zeros(0)
    for people in _replicates(data, means):
        counts = data.counts if people is data.responses else people.totals()[0]
        squares = np.append(squares, people.squared_deviations()[counts > 1])
        freedom = np.append(freedom, counts[counts > 1] - 1)
    if method == "sd":
        value = np.sqrt(squares / freedom).mean()
    else:
        value = np.sqrt(squares.sum() / freedom.sum() / means.mean_count)
    return float(value) if value > UNIT_SIGMA_LIMITS[0] * data.scale.width else None
