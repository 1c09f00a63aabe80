"""The constants of the search as a whole. The surfaces and the kernels have their own."""

from typing import NamedTuple


class Acceptance(NamedTuple):
    """In multiples of one row's misfit in the score, to suit any criterion, σ and size."""

    temperatures: tuple[float, float]  # as a shake's budget runs out
    hopeless_margin: float  # a kick that climbs back to no better than this is not settled


class Tuning(NamedTuple):
    large: int = 60  # items, beyond which growing a structure at every ρ costs too much
    large_pool: int = 100  # candidates, likewise
    many: int = 10  # participants or groups with their own weights, beyond which it does too
    few_ratings: int = 15_000  # of theirs
    stop_margin: float = 6.0  # the paper's: growth ends this far above the best GCC seen
    # Tried in turn, as a wrong ρ fills whatever room there is with small features, at some cost.
    feature_caps: tuple[int, ...] = (50, 100, 200)
    n_starts: int = 8  # enough for the number that agree to mean something
    n_costly_starts: int = 4  # each start pays for its own growth
    # The race over ρ. Each round but the last is followed by a cut.
    round_shares: tuple[float, ...] = (0.1, 0.15, 0.2, 0.35)  # of the budget
    pooled_share: float = 0.2  # the rest, in which the starts trade features
    most_running: tuple[int, ...] = (5, 3, 3)  # after each cut, besides near ties
    spreads_behind: float = 2.0  # a ρ is cut if it trails by more, in the spread between starts
    agreeing_share: float = 0.75  # of the starts: more time at their ρ would be wasted
    agreeing_if_large: float = 0.5  # there, starts do not meet by chance
    hopeless: float = 2.0  # nats per item: on large data, a ρ so far behind is not even shaken
    first_stage: int = 4  # features grown on large data before ρ is first chosen again
    # One start's budget at a lone ρ, at effort 1. Kicks bound small problems, and work large ones.
    kicks_per_feature: float = 16
    work: float = 4.8e8
    work_if_large: float = 1.4e9
    n_runners_up: int = 20  # enough to show how flat the optimum is
    acceptance: Acceptance = Acceptance((3.0, 1.5), 3.0)
    # A change of kind first makes things much worse.
    acceptance_with_kinds: Acceptance = Acceptance((6.0, 2.0), 8.0)
    # sigma="auto"
    first_sigma: float = 0.7  # of the data's SD: the top of the ladder
    ladder_step: float = 0.75
    ladder_misses: int = 2  # steps without a gain, as one feature alone may not pay
    ladder_share: float = 0.3  # of one start's budget, at each step
    least_sigma: float = 0.001  # of the data's SD: below it, rounding would decide
    most_rescorings: int = 4  # bounds the time, should the leader keep changing


TUNING = Tuning()
