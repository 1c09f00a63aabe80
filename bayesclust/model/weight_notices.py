"""What a user should know about a solution's weights."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesclust.errors import Notice, counted, listed
from bayesclust.model.solution import Solution

UNBOUNDED_STEP = 0.05  # in the family's units: where all goes a feature's way, it is over 0.1


def unbounded_weights(solution: Solution) -> np.ndarray:
    """(n_sources, n_features): which would go on rising without the penalty on them."""
    parameters = solution.estimate.parameters
    information, penalty, _ = solution.solver.curvature(solution.rule, solution.estimate, ())
    is_used = parameters > 0
    inverses = np.linalg.pinv(information * is_used[:, None] * is_used[..., None], hermitian=True)
    steps = (inverses @ (penalty * parameters)[..., None])[..., 0]
    return steps[:, :-1] > UNBOUNDED_STEP * solution.family.unit


def weight_notices(solution: Solution, names: Sequence[str]) -> Iterator[Notice]:
    observations = solution.observations
    features = np.array(names, dtype=object)
    is_undetermined = np.isnan(solution.source_parameters[:, :-1]).any(axis=1)
    if observations.by and is_undetermined.any():
        sources = listed(np.array(observations.names)[is_undetermined])
        yield Notice(
            "undetermined",
            f"The {observations.noun}s that {sources} judged leave some of their weights "
            "undetermined. Those are blank (NaN), and are left out of the means. The posterior "
            "estimates them from everyone else's.",
        )

    if solution.family.is_least_squares:
        is_heavy = solution.weights > 1 + 1e-9
        if is_heavy.any():
            yield Notice(
                "heavy-weight",
                f"The weight of {listed(features[is_heavy])} is above 1, but the GCC assumes "
                "weights from 0 to 1, so it understates this model's complexity.",
            )
        return

    is_unbounded = unbounded_weights(solution)
    if is_unbounded.any():
        whose = ""
        if observations.by:
            whose = f" for {counted(is_unbounded.any(axis=1).sum(), observations.by)}"
        yield Notice(
            "unbounded-weight",
            f"The {observations.noun}s set no upper limit on the weight of "
            f"{listed(features[is_unbounded.any(axis=0)])}{whose}: all or nearly all that it bears "
            'on went its way. Only the prior keeps such a weight finite, so read it as "at least '
            'this".',
        )
