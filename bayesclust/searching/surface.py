"""What the climber needs of the ground that it moves over."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from random import Random
from typing import ClassVar, Protocol, TypeVar

import numpy as np

from bayesclust.model.rules.base import Rule
from bayesclust.searching.budget import Budget
from bayesclust.searching.goal import Goal
from bayesclust.searching.record import Candidate

Saved = TypeVar("Saved")


class Surface(Protocol[Saved]):
    """One structure at one ρ, its score, and the moves that change it.

    It starts with the kept features, which stay first and keep their members. Features are
    numbered from 0, in an order that any move may change.
    """

    is_compiled: ClassVar[bool]  # so that a move takes microseconds
    shares_memory: ClassVar[bool] = False  # between starts, which must then run in turn

    kick_share: float = 1.0  # of a budget's kicks, where each does more than usual
    goal: Goal
    rule: Rule
    random: Random
    stop: np.ndarray  # one flag, which another thread may raise
    tolerance: float  # smaller differences in score are rounding

    @abstractmethod
    def __init__(
        self, goal: Goal, rule: Rule, seed: np.random.SeedSequence, stop: np.ndarray
    ) -> None: ...

    @classmethod
    @abstractmethod
    def suits(cls, goal: Goal, rule: Rule) -> bool: ...

    @classmethod
    def is_exact(cls, goal: Goal, rule: Rule) -> bool:
        """Whether its score is `Goal.score` at fixed shapes, and not only close to it."""
        return True

    @property
    def is_stopped(self) -> bool:
        return bool(self.stop.item())

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of features."""

    @property
    @abstractmethod
    def work(self) -> float:
        """The arithmetic done so far: a clock that is the same on every run."""

    @abstractmethod
    def save(self) -> Saved: ...

    @abstractmethod
    def restore(self, saved: Saved) -> None: ...

    @abstractmethod
    def load(self, found: Candidate) -> bool:
        """Take these features, on the sides that suit this ρ. False if a kept one is degenerate."""

    @abstractmethod
    def growth(self, most: int, *, for_the_record: bool) -> Iterator[None]:
        """Add features, up to `most` in all, and pause after each step.

        Unless it is for the record, a step that is costly and hopeless may be left out.
        """

    @abstractmethod
    def grow_roughly(self, most: int) -> None: ...

    @abstractmethod
    def drop(self, feature: int) -> None: ...

    @abstractmethod
    def misfit_per_row(self) -> float:
        """Twice the score's misfit, for one row: 1 for a GCC with the right σ."""

    @abstractmethod
    def kick(self, budget: Budget, donors: Sequence[Candidate]) -> None:
        """Make a large, random change, which may take features from a donor."""

    @abstractmethod
    def improve(self, *, thoroughly: bool) -> float:
        """Change members while that helps. Return the score, which is infinite if degenerate."""

    # These describe the structure as `improve` left it.

    @property
    @abstractmethod
    def has_idle_feature(self) -> bool:
        """Whether one that was not kept has no weight."""

    @abstractmethod
    def weakest(self) -> tuple[int, float]:
        """The feature that would be missed least, and a hopeful guess at the score without it."""

    @abstractmethod
    def candidate(self, score: float) -> Candidate: ...
