"""A posterior over structures as keys of the saved format, and back."""

from dataclasses import asdict

import numpy as np

from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.model.priors.settings import Priors
from bayesclust.storage import document
from bayesclust.storage.migrations import Content
from bayesclust.structures.draws import Draw, Run
from bayesclust.structures.factors import Rival
from bayesclust.structures.sample import Sample
from bayesclust.structures.settings import CONTRAST, Settings


def encode_posterior(posterior: StructurePosterior) -> Content:
    rivals = [
        {"rho": rho, "log_evidences": _with_nulls(rival.log_evidences), "settled": rival.is_settled}
        for rho, rival in posterior.factors.rivals.items()
    ]
    structures = {
        **document.encode(posterior.settings, document.SAMPLER_KEYS),
        **document.encode_notices("sigma_notice", posterior.sigma_notices),
        "model": posterior.model,
        "rho": posterior.rho,
        "priors": asdict(posterior.priors),
        "interrupted": posterior.interrupted,
        "runs": [_encode_run(run) for run in posterior.sample.runs],
        "rivals": rivals,
    }
    return {"structures": structures, "data": document.encode_data(posterior.data)}


def decode_posterior(content: Content) -> StructurePosterior:
    data = document.decode_data(content["data"])
    saved = content["structures"]
    settings = Settings(
        model=saved.get("model", CONTRAST),  # formats 3 and 4 have no other
        rho=saved["rho"],
        priors=Priors(**saved["priors"]),
        **document.decode(saved, document.SAMPLER_KEYS),
    )
    runs = [_decode_run(run, data.n_items) for run in saved["runs"]]
    rivals = {
        rival["rho"]: Rival(np.array(rival["log_evidences"], dtype=float), rival["settled"])
        for rival in saved["rivals"]
    }
    sample = Sample(data, settings, runs, saved["interrupted"])
    return StructurePosterior(sample, document.decode_notices("sigma_notice", saved), rivals)


def _with_nulls(values: np.ndarray) -> list:
    """As nested lists. JSON has no NaN."""
    return np.where(np.isnan(values), np.array(None), values).tolist()


def _encode_run(run: Run) -> Content:
    return {
        "draws": [_encode_draw(draw) for draw in run.draws],
        "swap_rates": run.swap_rates.tolist(),
        "log_evidences": _with_nulls(run.log_evidences),
    }


def _decode_run(saved: Content, n_items: int) -> Run:
    return Run(
        draws=[_decode_draw(draw, n_items) for draw in saved["draws"]],
        swap_rates=np.array(saved["swap_rates"], dtype=float),
        log_evidences=np.array(saved["log_evidences"], dtype=float),
    )


def _encode_draw(draw: Draw) -> Content:
    saved = document.encode(draw, document.DRAW_KEYS)
    saved["members"] = [np.flatnonzero(feature).tolist() for feature in draw.members.T]
    saved["parameters"] = draw.parameters.tolist()
    if draw.kinds is not None:
        saved["kinds"] = draw.kinds
    return saved


def _decode_draw(saved: Content, n_items: int) -> Draw:
    members = np.zeros((n_items, len(saved["members"])), dtype=bool)
    for feature, items in enumerate(saved["members"]):
        members[items, feature] = True
    return Draw(
        members=members,
        parameters=np.array(saved["parameters"]),
        kinds=tuple(saved["kinds"]) if "kinds" in saved else None,
        **document.decode(saved, document.DRAW_KEYS),
    )
