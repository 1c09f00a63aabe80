"""A posterior over structures as keys of the saved format, and back."""

from dataclasses import asdict
from typing import Any

import numpy as np

from bayesclust.model.priors.settings import Priors
from bayesclust.storage import document as keys
from bayesclust.structures.chain import Draw, Run
from bayesclust.structures.factors import Rival
from bayesclust.structures.running import Settings


def _with_nulls(values: np.ndarray) -> Any:
    return np.where(np.isnan(values), np.array(None), values).tolist()


def _encode_draw(draw: Draw) -> dict[str, Any]:
    members = [np.flatnonzero(feature).tolist() for feature in draw.members.T]
    return keys.encode(draw, keys.DRAW_KEYS) | {
        "members": members,
        "parameters": [*draw.parameters],
    }


def _decode_draw(saved: dict[str, Any], n_items: int) -> Draw:
    members = np.zeros((n_items, len(saved["members"])), dtype=bool)
    for column, rows in enumerate(saved["members"]):
        members[rows, column] = True
    return Draw(members, np.array(saved["parameters"]), **keys.decode(saved, keys.DRAW_KEYS))


def encode_posterior(posterior: Any, said: Any, rivals: dict[Any, Rival]) -> dict[str, Any]:
    chains = [
        {
            "draws": [*map(_encode_draw, run.draws)],
            "swap_rates": run.swap_rates.tolist(),
            "log_evidences": _with_nulls(run.log_evidences),
        }
        for run in posterior.runs
    ]
    structures = {
        **keys.encode(posterior.settings, keys.SAMPLER_KEYS),
        **keys.encode(posterior, ["rho", "interrupted"]),
        **keys.encode_notices("sigma_notice", said),
        "priors": asdict(posterior.priors),
        "runs": chains,
        "rivals": [
            {"rho": rho, "log_evidences": _with_nulls(own.log_evidences), "settled": own.is_settled}
            for rho, own in rivals.items()
        ],
    }
    return {"structures": structures, "data": keys.encode_data(posterior.data)}


def decode_posterior(content: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments of a `StructurePosterior`, in order."""
    data, saved = keys.decode_data(content["data"]), content["structures"]
    settings = Settings(priors=Priors(**saved["priors"]), **keys.decode(saved, keys.SAMPLER_KEYS))
    runs = [
        Run(
            [_decode_draw(draw, data.n_items) for draw in run["draws"]],
            *(np.array(run[key], dtype=float) for key in ("swap_rates", "log_evidences")),
        )
        for run in saved["runs"]
    ]
    rivals = {
        own["rho"]: Rival(np.array(own["log_evidences"], dtype=float), own["settled"])
        for own in saved["rivals"]
    }
    said = keys.decode_notices("sigma_notice", saved)
    return data, settings, saved["rho"], runs, said, saved["interrupted"], rivals
