"""Compile the kernels before a search, and say so."""

import numpy as np

from bayesclust.data.similarity import Similarity
from bayesclust.model import criteria
from bayesclust.model.rules.contrast import Contrast
from bayesclust.progress import compiling
from bayesclust.searching.compiled import annealing, moves
from bayesclust.searching.compiled.state import Objective, Structure, Workspace, bind
from bayesclust.searching.compiled.sums import PairSums
from bayesclust.searching.plan import Plan
from bayesclust.searching.surfaces import surface_type


def load_kernels(shown: bool, plan: Plan | None = None) -> None:
    """Call each outermost kernel once, on this thread, where Ctrl-C can stop the compiler."""
    sums = PairSums.of(Similarity(np.arange(6.0)).pairs)
    structure, _ = Structure.constant_only(sums, 1)
    seed = np.random.SeedSequence(0)
    stop = np.zeros(1, dtype=np.uint8)
    with compiling("the search", shown):
        objective = Objective.of(sums, Contrast(), criteria.gcc(6, 0.1))
        state = bind(sums, objective, structure, Workspace.of(structure, seed, stop))
        moves.add_feature(state, 0, 1)
        moves.polish(state, 1)
        moves.try_complements(state)
        matrix = annealing.balanced_matrix(state)
        matrix.flags.writeable = False
        patterns = annealing.anneal(state, matrix, annealing.Schedule(1, 1.0, 1.0, 0.0))
        moves.drop(state, 1)
        moves.load(state, patterns, np.zeros(len(patterns), dtype=np.uint8))
        if plan is not None:  # whose surface, or family, may have more
            surface = surface_type(plan.goal, plan.rule)(plan.goal, plan.rule, seed, stop)
            surface.improve(thoroughly=False)
