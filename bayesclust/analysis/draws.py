"""Whether a posterior's draws belong to a fit, and to its priors."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from bayesclust.errors import InputError, Notice
from bayesclust.model.fingerprints import version_1_fingerprint
from bayesclust.model.priors.settings import Priors

if TYPE_CHECKING:
    from bayesclust.analysis.fit import Fit
    from bayesclust.results import InferenceData


def _belongs_to(fit: Fit, posterior: InferenceData) -> bool:
    draws = getattr(posterior, "posterior", None)
    if draws is None:
        return False
    mark = draws.attrs.get("fingerprint")
    if mark is None:  # PyMC's own draws have only names
        return fit.names == (tuple(draws["feature"].to_numpy()) if "weight" in draws else ())
    return mark == fit.fingerprint or mark == version_1_fingerprint(fit.data, fit.solution)


def check_posterior(fit: Fit, posterior: InferenceData) -> None:
    if not _belongs_to(fit, posterior):
        raise InputError(
            "posterior must be the result of sample for this fit's features, data and model."
        )


def posterior_notices(posterior: InferenceData | None) -> list[Notice]:
    attrs = {} if posterior is None else posterior.posterior.attrs
    texts = attrs.get("notices", "").splitlines()
    # Those that were saved with format version 1 have no codes.
    codes = attrs.get("notice_codes", "").split() or ["uncoded"] * len(texts)
    return list(map(Notice, codes, texts))


def renamed_notice(notice: Notice, names: Mapping[str, str]) -> Notice:
    """With the new name of each feature that it mentions."""
    changed = [re.escape(old) for old, new in names.items() if old != new]
    if not changed:
        return notice
    pattern = rf"(?<!\w)({'|'.join(sorted(changed, key=len, reverse=True))})(?!\w)"
    return Notice(notice.code, re.sub(pattern, lambda match: names[match[0]], notice))


def renamed_posterior(posterior: InferenceData, names: Mapping[str, str]) -> InferenceData:
    from bayesclust.stacks import with_coordinate

    renamed = with_coordinate(posterior, "feature", list(names.values()))
    notices = [renamed_notice(notice, names) for notice in posterior_notices(posterior)]
    renamed.posterior.attrs["notices"] = "\n".join(notices)
    return renamed


def check_sampled_under(posterior: InferenceData, priors: Priors) -> None:
    sampled_under = posterior.posterior.attrs.get("priors", repr(priors))
    if sampled_under != repr(priors):
        raise InputError(
            f"The posterior was sampled under other priors. Pass priors={sampled_under}."
        )
