"""Compile the kernels before a search, and say so."""

import numpy as np

from bayesclust.data.pair_sums import PairSums, SourceSums
from bayesclust.data.similarity import Similarity
from bayesclust.data.sources import Sources
from bayesclust.data.trials import Trials
from bayesclust.model import criteria
from bayesclust.model.families.choice import CHOICE
from bayesclust.model.rules.contrast import Contrast
from bayesclust.progress import compiling
from bayesclust.searching.compiled import annealing, moves, sources
from bayesclust.searching.compiled.state import Objective, Structure, Workspace, bind


def load_kernels(shown: bool, observed: object = None) -> None:
    """Call each outermost kernel once, on this thread, where Ctrl-C can stop the compiler."""
    pairs = PairSums.of(Similarity(np.arange(6.0)).pairs)
    structure, _ = Structure.constant_only(pairs, 1)
    space = Workspace.of(structure, np.random.SeedSequence(0), np.zeros(1, dtype=np.uint8))
    with compiling("the search", shown):
        state = bind(pairs, Objective.of(pairs, Contrast(), criteria.gcc(6, 0.1)), structure, space)
        moves.add_feature(state, 0, 1)
        moves.polish(state, 1)
        moves.try_complements(state)
        matrix = annealing.balanced_matrix(state)
        matrix.flags.writeable = False
        patterns = annealing.anneal(state, matrix, annealing.Schedule(1, 1.0, 1.0, 0.0))
        moves.drop(state, 1)
        moves.load(state, patterns, np.zeros(len(patterns), dtype=np.uint8))
        if isinstance(observed, Trials):
            CHOICE.odds(observed, nothing := np.zeros(len(observed.pair))).information(
                nothing[:, None]
            )
        elif isinstance(observed, Sources):
            one, cells = np.ones(6, dtype=int), np.flatnonzero(np.tri(4, k=-1).T)
            own = SourceSums.of(
                Sources(observed.by, ("",), 4, one - 1, cells, np.arange(6) / 5, one)
            )
            sources.polish(state, state, own, sources.Systems.of(1, int(structure.n_rows[0]), 4))
