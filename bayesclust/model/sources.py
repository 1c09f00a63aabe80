"""Who gets weights of their own: everyone together, each participant, or each group."""

from collections import Counter

from bayesclust.data.groups import check_participants
from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity
from bayesclust.data.sources import Sources
from bayesclust.errors import InputError, check_choice
from bayesclust.model.rules.base import Rule

Means = Pairs | Sources
MAX_PARTICIPANTS = 2_000  # of a fit by participant or group, whose posterior has draws for each


def check_by(by: object, data: Similarity, rule: Rule) -> str | None:
    if by is None:
        return None
    kind = check_choice("by", by, ("participant", "group"))
    option = f'by="{kind}"'
    check_participants(data.participants, option, least=2)
    if not rule.is_linear:
        raise InputError(
            f"{option} does not work with the {rule.name} model, whose weights must add up to 1, "
            "and so cannot vary freely between people."
        )
    if kind == "group" and len(set(data.responses.groups)) < 2:
        raise InputError(
            f'{option} needs at least 2 groups. Name their column with columns={{"group": ...}} '
            "(--column group=NAME), or give them by with_groups (--groups FILE)."
        )
    if len(data.participants) > MAX_PARTICIPANTS:
        raise InputError(
            f"{option} is limited to {MAX_PARTICIPANTS:,} participants, and these data have "
            f"{len(data.participants):,}. Take a subset."
        )
    return kind


def mean_ratings(data: Similarity, by: str | None) -> Means:
    """Each source's mean rating of each pair."""
    if by is None:
        return data.pairs
    sources = Sources.of_participants(data.responses, data.scale)
    if by == "group":
        sources = sources.grouped(data.responses.groups)
    if sources.total_squares < 1e-20 * sources.n_observed:
        raise InputError(f"Each {by} gave every pair one value, so there is nothing to explain.")
    return sources


def fewest_exchangeable(data: Similarity, by: str | None) -> int:
    """The size of the smallest set of people among whom a resample draws."""
    if by == "group":
        return min(Counter(data.responses.groups).values())
    return len(data.participants)
