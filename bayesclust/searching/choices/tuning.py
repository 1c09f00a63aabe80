"""The constants of the climber for choices."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # The least curvature that the approximation gives a trial. Where choices are nearly certain, it
    # would otherwise promise anything for mending one surprise.
    damping: float = 0.002
    resolution: int = 1000  # of the approximation's pair weights, which are whole numbers
    proposer_budget: tuple[float, float] = (8, 1e8)  # at most, since it holds only near the fit
    n_proposals: int = 2  # fitted, of each proposer's best
    growth: int = 4  # features that are added before the approximation is made again
    flip_hope: float = 0.5  # a flip is tried if it would help at this share of the curvature
    flip_misses: int = 6  # in a row, after which the rest are not tried
    slack: float = 3.0  # nats, by which the estimate for dropping a feature may be too gloomy
    kicks_per_kick: float = 0.2  # each holds a whole run of the compiled climber
    drops: float = 0.5  # the share of kicks that begin by dropping features
    camps: float = 0.5  # with weights for each source, the share that add one that only some use
    work_per_fit: float = 30  # for each offer and feature, in the units of the compiled climber
    temperature: float = 3.0  # nats


TUNING = Tuning()
