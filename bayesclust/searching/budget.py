"""How long a climber may go on.

Budgets count kicks and arithmetic, never seconds, so a seed gives the same result on a slow or a
busy machine.
"""

from typing import NamedTuple


class Budget(NamedTuple):
    kicks_per_feature: float
    work: float

    def share(self, fraction: float) -> "Budget":
        return Budget(fraction * self.kicks_per_feature, fraction * self.work)
