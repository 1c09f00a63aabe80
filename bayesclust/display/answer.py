"""What an analysis found, in a few plain sentences."""

import pandas as pd

from bayesclust.analysis.result import Analysis
from bayesclust.analysis.rho_answer import rho_sentence
from bayesclust.analysis.stability import Stability
from bayesclust.display import listing
from bayesclust.display.choices import is_of_choices
from bayesclust.display.rivals import rivals_sentence
from bayesclust.errors import counted
from bayesclust.recurrence.tuning import TUNING

N_NAMED = 3  # features
MOST_MEMBERS = 12  # that are all named
N_EXAMPLES = 5
RHO = (
    "Items can seem alike because they share features, or because few distinctive features set "
    "them apart. The parameter ρ is 1 if only shared features count, which is additive clustering, "
    "and 0 if only distinctive ones do."
)


def answer(result: Analysis) -> list[str]:
    """Its paragraphs. The analysis must have its resamples."""
    assert result.stability is not None
    supported = listing.well_supported(listing.findings(result))
    paragraphs = [_how_many(result, result.stability), _strongest(result.stability, supported)]
    paragraphs += verdicts(result, before_rho=f"{RHO} ")
    return [paragraph for paragraph in paragraphs if paragraph]


def verdicts(result: Analysis, before_rho: str = "") -> list[str]:
    """A paragraph on the tree and the space, and one on ρ, where the analysis has them."""
    paragraphs = []
    if result.rivals is not None:
        paragraphs.append(rivals_sentence(result.rivals, result.fit))
    if result.rho_interval is not None and result.fit.solution.rule.is_linear:
        paragraphs.append(before_rho + rho_sentence(result.rho_interval))
    return paragraphs


def _how_many(result: Analysis, stability: Stability) -> str:
    fit = result.fit
    items = counted(fit.data.n_items, "item")
    if not fit.n_features:
        return f"No group of these {items} stands out from the noise."
    n_sure = len(listing.well_supported(result.summary()))
    test = (
        f"came back in at least {TUNING.well_supported:.0%} of the resamples of the "
        f"{stability.resampled}"
    )
    if n_sure == 0:
        support = f"No feature {test}, so these data give none that is safe to report."
    elif n_sure == fit.n_features:
        support = f"Each feature {test}, so it is well supported and can be reported."
    else:
        support = (
            f"Of these features, {n_sure} {test}. Such a feature is well supported and can be "
            "reported, and any other is tentative."
        )
    whole = "the deviance in the choices" if is_of_choices(fit) else "the variance in similarity"
    return (
        f"A feature is a group of items, and features may overlap. Among these {items}, the "
        f"analysis found {counted(fit.n_features, 'feature')}, accounting for {fit.vaf:z.0%} of "
        f"{whole}. {support}"
    )


def _strongest(stability: Stability, supported: pd.DataFrame) -> str:
    rows = supported.head(N_NAMED)
    sentences: list[str] = []
    examples = listing.members_by_typicality(stability, rows)
    for (name, share), members in zip(rows["explains"].items(), examples, strict=True):
        subject = (
            f"The next, {name}," if sentences else f"The strongest well-supported feature, {name},"
        )
        whose = "members are"
        if len(members) > MOST_MEMBERS:
            whose = f"{len(members):,} members include"
            members = members[:N_EXAMPLES]
        named = f"{', '.join(members[:-1])} and {members[-1]}"
        sentences.append(f"{subject} explains {share:z.0%}, and its {whose} {named}.")
    return " ".join(sentences)
