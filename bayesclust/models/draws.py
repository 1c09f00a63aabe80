"""Whether a posterior's draws belong to a fit, and to its priors."""

import hashlib
from typing import Any

import numpy as np

from bayesclust.data.similarity import ratings_digest
from bayesclust.errors import InputError
from bayesclust.io import version_1
from bayesclust.models.labelled import Labelled
from bayesclust.models.priors.settings import Priors


def fingerprint(fit: Labelled) -> str:
    """Stands for the data, the model and the features, which a posterior must share."""
    means = np.nan_to_num(fit.data.values).round(9) + 0.0  # no negative zeros
    arrays = means.tobytes() + ratings_digest(fit.data) + fit.solution.members.tobytes()
    model = f"{fit.model}{fit.kinds}{fit.likelihood}"
    return hashlib.sha256(arrays + model.encode()).hexdigest()[:16]


def check_posterior(fit: Labelled, posterior: Any) -> None:
    if (group := getattr(posterior, "posterior", None)) is None:
        matches = False
    elif (mark := group.attrs.get("fingerprint")) is None:  # PyMC's own draws have only names
        matches = fit.names == (tuple(group["feature"].to_numpy()) if "weight" in group else ())
    else:
        earlier = fit.data, fit.solution.members, f"{fit.model}{fit.kinds}"
        matches = mark == fingerprint(fit) or mark == version_1.fingerprint(*earlier)
    if not matches:
        raise InputError("posterior must be the result of sample for this fit's features.")


def check_sampled_under(posterior: Any, priors: Priors) -> None:
    if (own := posterior.posterior.attrs.get("priors", repr(priors))) != repr(priors):
        raise InputError(f"The posterior was sampled under other priors. Pass priors={own}.")
