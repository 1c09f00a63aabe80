"""What a result shows of itself, notices included."""

from bayesclust.bayes.evidence.marginal import Evidence
from bayesclust.bayes.structures.posterior import StructurePosterior
from bayesclust.display.blocks import Block
from bayesclust.display.fits import evidence_blocks, fit_blocks, notice_blocks
from bayesclust.display.structures import structure_blocks
from bayesclust.models.fit import Fit


def result_blocks(result: object) -> list[Block]:
    match result:
        case Fit():
            return fit_blocks(result) + notice_blocks(result.notices)
        case Evidence():
            return evidence_blocks(result) + notice_blocks(result.notices)
        case StructurePosterior():
            return structure_blocks(result) + notice_blocks(result.notices[not result.converged :])
    raise TypeError(f"A {type(result).__name__} has no display.")
