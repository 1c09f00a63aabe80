"""σ, the SD of the noise in a pair's mean: everyone's, or else one participant's or group's."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesclust.data.groups import numbered
from bayesclust.data.responses.base import Responses
from bayesclust.data.similarity import Similarity, triplets_of
from bayesclust.data.sources import Sources
from bayesclust.errors import InputError, Notice, check_positive

DEFAULT_UNIT_SIGMA = 0.1
# Outside these bounds, on the unit scale, rounding in the sums of squares decides the scores.
UNIT_SIGMA_LIMITS = (1e-6, 1e6)
# The residual SD, as a multiple of σ, beyond which the two disagree. Too small a σ overstates
# certainty, so that side is the stricter.
RESIDUAL_RATIO_LIMITS = (0.4, 1.5)


def is_auto(sigma: Any) -> bool:
    return isinstance(sigma, str) and sigma.lower() == "auto"


def no_noise(option: str) -> InputError:
    return InputError(
        "Choices have no σ and no constant: the weights, in log odds, say how consistent they are, "
        f"and a constant would cancel. Leave out {option}."
    )


def on_unit_scale(data: Similarity, sigma: float | None) -> float:
    """The criteria take the σ of choices to be 1."""
    return 1.0 if sigma is None else sigma / data.scale.width


def resolve_sigma(
    data: Similarity, sigma: Any, sources: Sources | None = None
) -> tuple[Any, tuple[Notice, ...]]:
    """Return σ in the data's own units, or None for choices, and a notice if it was assumed."""
    if triplets_of(data):
        if sigma is not None:
            raise no_noise("sigma (--sigma)")
        return None, ()
    if sigma is None:
        return _default_sigma(data, sources)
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
        estimate = _estimate(data, sigma.lower(), sources)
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


def _default_sigma(data: Similarity, sources: Sources | None) -> tuple[float, tuple[Notice, ...]]:
    if (sem := _estimate(data, "sem", sources)) is not None:
        return sem, ()
    if data.stated_sigma is not None:
        value, reason = data.stated_sigma, "the file's sigma_emp"
    else:
        value = DEFAULT_UNIT_SIGMA * data.scale.width
        reason = f"{DEFAULT_UNIT_SIGMA} of the scale"
    text = (
        f"No sigma was given, so σ is {value:.3g} ({reason}). It decides how many features are "
        "kept: pass sigma (--sigma) if you know how noisy the data are."
    )
    return value, (Notice("sigma-assumed", text),)


def participants_noise(data: Similarity, sources: Sources | None = None) -> float:
    """The standard error of a pair's mean, less the raters' offsets; 0 where nothing shows it.

    An offset moves every pair alike, and so goes into the constant.
    """
    scored = sources or data.pairs
    if scored.mean_count == 1 or (sem := _estimate(data, "sem", sources)) is None:
        return 0.0
    freedom, parts = scored.n_observed * (scored.mean_count - 1), _replicates(data, sources)
    n_offsets = sum(max(int(np.count_nonzero(x.pairs_per_participant())) - 1, 0) for x in parts)
    if freedom < n_offsets + 0.5:
        return 0.0
    squares = sem**2 * freedom - sum(part.offset_squares() for part in parts) / scored.mean_count
    return float(np.sqrt(max(squares, 0) / (freedom - n_offsets)))


def _replicates(data: Similarity, sources: Sources | None) -> list[Responses]:
    """The sets of people whose disagreement is noise: each group, or failing that, everyone."""
    if sources is None or sources.mean_count == 1:
        return [data.responses]
    codes, names = numbered(data.responses.groups)
    return [data.responses.of_participants(codes == at) for at in range(len(names))]


def _estimate(data: Similarity, method: str, sources: Sources | None) -> float | None:
    """Estimate σ from the spread between ratings of the same pair, if there is any."""
    if data.counts.max() == 1:
        return None
    parts = _replicates(data, sources)
    counts = [data.counts] if len(parts) == 1 else [part.totals()[0] for part in parts]
    squares = np.hstack([x.squared_deviations()[n > 1] for x, n in zip(parts, counts, strict=True)])
    freedom = np.hstack([own[own > 1] - 1 for own in counts])
    if method == "sd":
        value = np.sqrt(squares / freedom).mean()
    else:
        value = np.sqrt(squares.sum() / freedom.sum() / (sources or data.pairs).mean_count)
    return float(value) if value > UNIT_SIGMA_LIMITS[0] * data.scale.width else None
