"""How similarities become observations, one family to a file. `FAMILIES` lists them by name."""

from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, check_choice
from bayesclust.model.families.base import Family
from bayesclust.model.families.choice import Choice
from bayesclust.model.families.gaussian import Gaussian
from bayesclust.model.rules.base import Rule

FAMILIES: dict[str, Family] = {family.name: family for family in (Gaussian(), Choice())}


def family_named(likelihood: object) -> Family:
    return FAMILIES[check_choice("likelihood", likelihood, FAMILIES)]


def family_for(data: Similarity, rule: Rule, likelihood: str | None = None) -> Family:
    """The family that was asked for, or else the first that suits the data."""
    usual = next(family for family in FAMILIES.values() if family.suits(data.responses))
    family = usual if likelihood is None else family_named(likelihood)
    if not family.suits(data.responses):
        raise InputError(
            f"The {family.name} likelihood does not suit these data, which are {usual.subject}."
        )
    family.check_rule(rule)
    return family


def check_least_squares(data: Similarity, what: str) -> None:
    """For methods that integrate the weights out in closed form."""
    family = next(family for family in FAMILIES.values() if family.suits(data.responses))
    if not family.is_least_squares:
        raise InputError(f"{what} does not work with {family.subject}.")
