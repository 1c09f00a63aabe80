"""Whether a posterior's draws belong to a fit, and to its priors."""

from itertools import chain, repeat
from typing import Any

from bayesclust.analysis.labelled import Labelled
from bayesclust.errors import InputError, Notice
from bayesclust.model.priors.settings import Priors
from bayesclust.storage import version_1


def check_posterior(fit: Labelled, posterior: Any) -> None:
    if (group := getattr(posterior, "posterior", None)) is None:
        matches = False
    elif (mark := group.attrs.get("fingerprint")) is None:  # PyMC's own draws have only names
        matches = fit.names == (tuple(group["feature"].to_numpy()) if "weight" in group else ())
    else:
        earlier = fit.data, fit.solution.members, f"{fit.model}{fit.kinds}"
        matches = mark == fit.fingerprint or mark == version_1.fingerprint(*earlier)
    if not matches:
        raise InputError(
            "posterior must be the result of sample for this fit's features, data and model."
        )


def posterior_notices(posterior: Any) -> list[Notice]:
    attrs = {} if posterior is None else posterior.posterior.attrs
    texts = filter(None, attrs.get("notices", "").split("\n"))
    codes = chain(attrs.get("notice_codes", "").split(), repeat("uncoded"))  # 0.1.0 kept none
    return list(map(Notice, codes, texts))


def check_sampled_under(posterior: Any, priors: Priors) -> None:
    if (own := posterior.posterior.attrs.get("priors", repr(priors))) != repr(priors):
        raise InputError(f"The posterior was sampled under other priors. Pass priors={own}.")
