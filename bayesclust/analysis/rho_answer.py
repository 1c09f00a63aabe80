"""What follows from an interval for ρ. Every verdict is put into words here."""

from typing import Literal

from bayesclust.recurrence.rho import Interval

Answer = Literal["enough", "distinctive", "unknown"]
NEAR_AN_END = 0.25  # the other kind of feature then has at most a quarter of the weight


def answer_from(interval: Interval) -> Answer:
    lower, upper = interval
    if upper < 1:
        return "distinctive"
    if lower >= 1 - NEAR_AN_END:
        return "enough"
    return "unknown"


def rho_sentence(interval: Interval) -> str:
    """Shared features count with ρ, and distinctive ones with 1 − ρ."""
    lower, upper = interval
    answer = answer_from(interval)
    extent = f"the 90% interval for ρ is {lower:g} to {upper:g}"
    if answer == "enough":
        return (
            f"Additive clustering is enough: {extent}, so shared features carry at least "
            f"{lower:.0%} of the weight."
        )
    if answer == "distinctive":
        return (
            f"Distinctive features matter: {extent}, so they carry {1 - upper:.0%} to "
            f"{1 - lower:.0%} of the weight."
        )
    return f"These data cannot tell whether distinctive features count: {extent}."
