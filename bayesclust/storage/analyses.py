"""The parts of an analysis as keys of the saved format, and back."""

import base64

import numpy as np
import pandas as pd

from bayesclust.analysis.evidence import Integrals, compute_evidence, evidence_from
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.stability import Stability
from bayesclust.model.blending import Structure
from bayesclust.results import InferenceData
from bayesclust.storage.document import RUN_KEYS, STABILITY_KEYS, decode, encode
from bayesclust.storage.fits import decode_structure, encode_structure
from bayesclust.storage.migrations import RECOMPUTE, Content


def encode_parts(result: Analysis) -> Content:
    saved: Content = dict.fromkeys(["evidence", "posterior", "stability", "rivals"])
    if result.evidence is not None:
        saved["evidence"] = encode(result.evidence, Integrals._fields)
    if result.posterior is not None:
        saved["posterior"] = _encode_posterior(result.posterior)
    if result.stability is not None:
        saved["stability"] = _encode_stability(result.stability)
    if result.rivals is not None:
        saved["rivals"] = result.rivals.reset_index().replace({np.nan: None}).to_dict("list")
    return saved | encode(result, RUN_KEYS)


def decode_analysis(saved: Content, fit: Fit) -> Analysis:
    """A part that the analysis was saved without stays None, even if it could be computed now."""
    evidence = None
    if saved["evidence"] == RECOMPUTE:
        evidence = compute_evidence(fit, None)
    elif saved["evidence"] is not None:
        integrals = Integrals(**decode(saved["evidence"], Integrals._fields))
        evidence = evidence_from(fit, None, integrals)
    posterior = None
    if saved["posterior"] is not None:
        posterior = _decode_posterior(saved["posterior"])
    stability = None
    if saved["stability"] is not None:
        stability = _decode_stability(saved["stability"], fit)
    rivals = None
    if saved["rivals"] is not None:
        rivals = pd.DataFrame(saved["rivals"]).set_index("model").astype({"vaf": float})
    return Analysis(fit, evidence, posterior, stability, rivals, **decode(saved, RUN_KEYS))


def _encode_posterior(posterior: InferenceData) -> str:
    from bayesclust.stacks import netcdf_bytes

    return base64.b64encode(netcdf_bytes(posterior)).decode()


def _decode_posterior(text: str) -> InferenceData:
    from bayesclust.stacks import from_netcdf_bytes

    return from_netcdf_bytes(base64.b64decode(text))


def _encode_stability(stability: Stability) -> Content:
    resamples = []
    for resample in stability.resamples:
        resamples.append([_encode_with_parameters(structure) for structure in resample])
    return encode(stability, STABILITY_KEYS) | {"resamples": resamples}


def _decode_stability(saved: Content, fit: Fit) -> Stability:
    n_items = fit.data.n_items
    resamples = []
    for resample in saved["resamples"]:
        structures = [_decode_with_parameters(structure, n_items) for structure in resample]
        resamples.append(tuple(structures))
    return Stability(fit, resamples=tuple(resamples), **decode(saved, STABILITY_KEYS))


def _encode_with_parameters(structure: Structure) -> Content:
    saved = encode_structure(structure.rule, structure.members)
    saved["parameters"] = structure.parameters.tolist()
    return saved


def _decode_with_parameters(saved: Content, n_items: int) -> Structure:
    rule, members = decode_structure(saved, n_items)
    return Structure(rule, members, np.array(saved["parameters"]))
