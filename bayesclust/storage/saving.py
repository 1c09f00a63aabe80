"""Each kind of result as a saved file, and back."""

import os
from typing import Any

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.errors import InputError
from bayesclust.results import result_as_file
from bayesclust.storage.analyses import decode_analysis, encode_parts
from bayesclust.storage.document import as_document, read_document
from bayesclust.storage.fits import decode_fit, encode_fit
from bayesclust.storage.migrations import Content
from bayesclust.storage.structures import decode_posterior, encode_posterior


@result_as_file.register
def _fit_as_file(fit: Fit) -> bytes:
    return as_document(encode_fit(fit))


@result_as_file.register
def _analysis_as_file(result: Analysis) -> bytes:
    return as_document(encode_fit(result.fit) | {"analysis": encode_parts(result)})


@result_as_file.register
def _structures_as_file(posterior: StructurePosterior) -> bytes:
    return as_document(encode_posterior(posterior))


def _restore(content: Content) -> Fit | Analysis | StructurePosterior:
    if "structures" in content:
        return decode_posterior(content)
    fit = decode_fit(content)
    if "analysis" in content:
        return decode_analysis(content["analysis"], fit)
    return fit


def load(path: str | os.PathLike) -> Any:
    """Restore a fit, an analysis or a posterior over structures, from `save` or ``--out``."""
    return read_document(path, _restore)


def load_predictor(path: str | os.PathLike) -> Fit | Analysis:
    saved = read_document(path, _restore)
    if isinstance(saved, StructurePosterior):
        raise InputError(f"{path} holds a posterior over structures, and not one fit.")
    return saved


def load_fit(path: str | os.PathLike) -> Fit:
    """The fit in a saved fit or analysis."""
    saved = load_predictor(path)
    if isinstance(saved, Analysis):
        return saved.fit
    return saved
