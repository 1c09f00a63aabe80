"""The constants of the generic climber, for which each refit is slow."""

from typing import NamedTuple


class Tuning(NamedTuple):
    seed_budget: tuple[float, float] = (5, 2e8)  # the compiled climber's: it need only get close
    volume_slack: float = 2.0  # by how much one change may be hoped to lower the log volume
    kicks_per_kick: float = 0.025  # a refit takes far longer than a compiled flip
    work_per_refit: float = 3000  # for each pair and feature, in the units of the compiled climber
    # Only so many of the changes that look best to a linear model are refitted.
    n_flips: int = 3
    n_drops: int = 2
    n_additions: int = 3
    most_crossed: int = 10  # the heaviest features, whose unions and so on are tried as new ones


TUNING = Tuning()
