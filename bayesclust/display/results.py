"""What a result shows of itself, notices included."""

from collections.abc import Callable
from typing import Any

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.reliability import Reliability
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.stability import Stability
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import Verdict
from bayesclust.display.analyses import analysis_blocks, stability_blocks
from bayesclust.display.blocks import Block
from bayesclust.display.fits import evidence_blocks, fit_blocks, notice_blocks
from bayesclust.display.html import as_html
from bayesclust.display.people import reliability_blocks
from bayesclust.display.structures import structure_blocks, verdict_blocks
from bayesclust.display.text import as_text
from bayesclust.results import Result, result_as_html, result_as_text

BLOCKS: dict[type, Callable[[Any], list[Block]]] = {
    Analysis: analysis_blocks,
    Stability: stability_blocks,
    Reliability: reliability_blocks,
    Fit: fit_blocks,
    Evidence: evidence_blocks,
    StructurePosterior: structure_blocks,
    Verdict: verdict_blocks,
}


def _blocks(result: Any) -> list[Block]:
    blocks_of = next(BLOCKS[kind] for kind in BLOCKS if isinstance(result, kind))
    # A failure to converge already heads the result's blocks.
    notices = [notice for notice in result.notices if notice.code != "not-converged"]
    return blocks_of(result) + notice_blocks(notices)


@result_as_text.register
def _as_text(result: Result) -> str:
    return as_text(_blocks(result))


@result_as_html.register
def _as_html(result: Result) -> str:
    return as_html(_blocks(result))
