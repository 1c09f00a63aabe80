"""What a result shows of itself, notices included."""

from typing import Any

from bayesclust.analysis.reliable import Reliability
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.support import Stability
from bayesclust.bayes.evidence.marginal import Evidence
from bayesclust.bayes.structures.posterior import StructurePosterior
from bayesclust.bayes.structures.verdict import Verdict
from bayesclust.display.analyses import analysis_blocks, stability_blocks
from bayesclust.display.blocks import Block
from bayesclust.display.fits import evidence_blocks, fit_blocks, notice_blocks
from bayesclust.display.html import as_html
from bayesclust.display.people import reliability_blocks
from bayesclust.display.structures import structure_blocks, verdict_blocks
from bayesclust.display.text import as_text
from bayesclust.models.fit import Fit
from bayesclust.shown import RENDERERS

BLOCKS: dict = {
    Analysis: analysis_blocks,
    Stability: stability_blocks,
    Reliability: reliability_blocks,
    Fit: fit_blocks,
    Evidence: evidence_blocks,
    StructurePosterior: structure_blocks,
    Verdict: verdict_blocks,
}


def _blocks(result: Any) -> list[Block]:
    later = (notice for notice in result.notices if notice.code != "not-converged")  # that leads
    own = next(BLOCKS[kind] for kind in BLOCKS if isinstance(result, kind))
    return own(result) + notice_blocks(later)


RENDERERS["text"] = lambda result: as_text(_blocks(result))
RENDERERS["html"] = lambda result: as_html(_blocks(result))
