"""The similarity rules, one to a file. `RULES` lists them by the name that `model=` takes."""

from bayesclust.errors import check_choice
from bayesclust.model.rules.asymmetric import Asymmetric
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.contrast import Contrast
from bayesclust.model.rules.mixed import Mixed
from bayesclust.model.rules.ratio import Ratio

RULES: dict[str, Rule] = {rule.name: rule for rule in (Contrast(), Mixed(), Asymmetric(), Ratio())}


def rule_named(model: object) -> Rule:
    """The model's rule, with the defaults of `evaluate`."""
    return RULES[check_choice("model", model, RULES)]
