"""Which values of ρ are still worth the starts' time."""

import numpy as np

from bayesclust.searching.archive import Archive
from bayesclust.searching.plan import Plan
from bayesclust.searching.tuning import TUNING


class Race:
    """Each start's archive, all of them pooled, and the standing of each ρ."""

    def __init__(self, plan: Plan, n_starts: int) -> None:
        self._plan = plan
        self.archives = [Archive() for _ in range(n_starts)]
        self.pooled = Archive()
        self.running = list(plan.grid)
        self._settled: set[float] = set()

    @property
    def dropped(self) -> list[float]:
        return [rho for rho in self._plan.grid if rho not in self.running]

    @property
    def unsettled(self) -> list[float]:
        return [rho for rho in self.running if rho not in self._settled]

    def pool(self) -> None:
        for archive in self.archives:
            self.pooled.absorb(archive)

    def _gaps(self, rho: float) -> np.ndarray:
        """How far each start is above the best score at this ρ."""
        scores = [archive.by_rho[rho].score for archive in self.archives if rho in archive.by_rho]
        return np.array(scores) - self.pooled.by_rho[rho].score

    def count_at_best(self, rho: float) -> int:
        return int((self._gaps(rho) <= 1e-6 + 1e-9 * abs(self.pooled.by_rho[rho].score)).sum())

    def cut(self, most: int) -> None:
        """Keep the near ties, and up to `most` values that a luckier search could put ahead."""
        scores = {rho: found.score for rho, found in self.pooled.by_rho.items()}
        if not scores:
            return
        ranked = sorted(scores, key=scores.__getitem__)
        tie = scores[ranked[0]] + self._plan.goal.stop_margin
        reach = tie + TUNING.spreads_behind * np.median(self._gaps(ranked[0]))
        kept = [
            rho for rank, rho in enumerate(ranked) if scores[rho] <= (reach if rank < most else tie)
        ]
        if 1 in scores and self._plan.goal.settings.sigma == "auto":
            kept.append(1)  # every other value is judged against it, so it needs as good a search
        self.running = [rho for rho in self._plan.grid if rho in kept]
        if self._plan.is_costly:  # small problems are cheap, and their starts often agree wrongly
            share = TUNING.agreeing_if_large if self._plan.goal.is_large else TUNING.agreeing_share
            agreeing = max(2, share * len(self.archives))
            self._settled = {rho for rho in kept if self.count_at_best(rho) >= agreeing}

    def route(self) -> list[float]:
        """The values that need work, and their neighbours, which may yet come back."""
        if self._plan.goal.is_large:
            return self.unsettled  # a visit costs too much, and the last pass reaches every ρ
        grid = self._plan.grid
        needy = [grid.index(rho) for rho in self.unsettled]
        return [rho for step, rho in enumerate(grid) if {step - 1, step, step + 1} & {*needy}]
