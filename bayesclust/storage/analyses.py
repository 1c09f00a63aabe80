"""The parts of an analysis as keys of the saved format, and back."""

import base64
from typing import Any

import numpy as np

from bayesclust.analysis.evidence import Evidence, compute_evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.stability import Stability, Structure
from bayesclust.storage.document import STABILITY_KEYS, decode, encode
from bayesclust.storage.fits import decode_structure, encode_structure


def _encode_stability(stability: Stability) -> dict[str, Any]:
    def one(own: Structure) -> dict[str, Any]:
        return encode_structure(own.rule, own.members) | {"parameters": own.parameters.tolist()}

    resamples = [[*map(one, own)] for own in stability.resamples]
    return encode(stability, STABILITY_KEYS) | {"resamples": resamples}


def _decode_stability(saved: dict[str, Any], fit: Fit) -> Stability:
    def one(own: dict[str, Any]) -> Structure:
        return Structure(*decode_structure(own, fit.data.n_items), np.array(own["parameters"]))

    resamples = tuple(tuple(map(one, own)) for own in saved["resamples"])
    return Stability(fit, resamples=resamples, **decode(saved, STABILITY_KEYS))


def encode_parts(
    evidence: Evidence | None, posterior: Any, stability: Stability | None
) -> dict[str, Any]:
    if posterior is not None:
        from bayesclust.posterior.stacks import netcdf_bytes

        posterior = base64.b64encode(netcdf_bytes(posterior)).decode()
    return {
        "log_evidence": evidence and evidence.log_evidence,
        "posterior": posterior,
        "stability": stability and _encode_stability(stability),
    }


def decode_parts(saved: dict[str, Any], fit: Fit) -> tuple[Evidence | None, Any, Stability | None]:
    if (posterior := saved["posterior"]) is not None:
        from bayesclust.posterior.stacks import from_netcdf_bytes

        posterior = from_netcdf_bytes(base64.b64decode(posterior))
    evidence = None if saved["log_evidence"] is None else compute_evidence(fit, None)
    return evidence, posterior, saved["stability"] and _decode_stability(saved["stability"], fit)
