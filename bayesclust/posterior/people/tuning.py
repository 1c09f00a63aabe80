"""The constants of the hierarchical posterior."""

from typing import NamedTuple


class Tuning(NamedTuple):
    spread_share: float = 0.5  # the prior scale of an SD between people, as a share of its mean's
    noise_rounds: int = 20  # of estimating the noise and the shared misfit in turn
    prior_pairs: float = 10.0  # each person's noise is drawn to the average as by so many pairs
    least_noise: float = 0.001  # of the data's SD: below it, rounding would decide
    unknown_sd: float = 100.0  # on the unit scale, of what a person's pairs leave undetermined
    pooling_rounds: int = 15  # that find where people's weights on choices lie
    most_groups: int = 100
    most_numbers: int = 250_000_000  # in the participants' draws, which is 2 GB
    enough_people: int = 5  # with fewer, the prior on the spread decides the intervals


TUNING = Tuning()
