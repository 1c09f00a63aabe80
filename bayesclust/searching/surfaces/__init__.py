"""The surfaces that the climber moves over.

The first three are compiled, and score weighted least squares. `RefitSurface` serves any family, by
searching one of those on its quadratic approximation and fitting what that proposes.
`NonlinearSurface` adds moves of its own to those.
"""

from bayesclust.model.rules.base import Rule
from bayesclust.searching.goal import Goal
from bayesclust.searching.surface import Surface
from bayesclust.searching.surfaces.candidates import CandidateSurface
from bayesclust.searching.surfaces.nonlinear import NonlinearSurface
from bayesclust.searching.surfaces.pooled import PooledSurface
from bayesclust.searching.surfaces.refit import RefitSurface
from bayesclust.searching.surfaces.sources import SourceSurface

SURFACES: tuple[type[Surface], ...] = (
    PooledSurface,
    CandidateSurface,
    SourceSurface,
    NonlinearSurface,
    RefitSurface,
)


def surface_type(goal: Goal, rule: Rule) -> type[Surface]:
    return next(surface for surface in SURFACES if surface.suits(goal, rule))
