"""The constants of the search as a whole. Each climber has its own besides."""

from typing import NamedTuple


class Tuning(NamedTuple):
    large: int = 60  # items, beyond which growing a structure at every ρ costs too much
    stop_margin: float = 6.0  # the paper's: growth ends this far above the best GCC seen
    n_starts: int = 8  # enough for the number that agree to mean something
    n_costly_starts: int = 4  # each start pays for its own growth
    lap_shares: tuple[float, float] = (0.35, 0.65)  # the way back starts from better structures
    large_lap_shares: tuple[float, float] = (0.12, 0.88)  # a clear structure needs no second lap
    # One start's budget at a lone ρ, at effort 1. Kicks bound small problems, and work large ones.
    kicks_per_feature: float = 25
    work_per_item: float = 4e7  # up to `large` items
    n_runners_up: int = 20  # enough to show how flat the optimum is
    most_rescorings: int = 4  # bounds the time, should the leader keep changing


TUNING = Tuning()
