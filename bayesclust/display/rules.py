"""What a feature does under each rule, in plain words."""

from bayesclust.analysis.fit import Fit


def constant_name(fit: Fit) -> str:
    if fit.model == "ratio":
        return "universal feature"
    return "additive constant"


def explain_rule(fit: Fit) -> str:
    if fit.model == "mixed":
        return (
            "A common feature raises the similarity of two items that share it by its weight. A "
            "distinctive feature splits the items in two, and lowers the similarity of items on "
            "opposite sides by half its weight. Either side could stand for it."
        )
    rule = fit.solution.rule
    if fit.model == "ratio":
        return _ratio(rule.rho)
    if fit.model == "asymmetric":
        return _asymmetric(rule.rho, rule.asymmetry)
    return _contrast(rule.rho)


def _contrast(rho: float) -> str:
    if rho == 1:
        return (
            "With ρ = 1, a feature that two items share raises their similarity by its weight, "
            "and a feature that only one has makes no difference."
        )
    text = (
        f"With ρ = {rho:.2g}, a feature that two items share raises their similarity by "
        f"{rho:.2g} times its weight, and a feature that only one has lowers it by "
        f"{(1 - rho) / 2:.2g} times its weight."
    )
    if rho == 0:
        text += " So a feature only splits the items in two, and either side stands for it."
    return text


def _asymmetric(rho: float, asymmetry: float) -> str:
    first_only = (1 - rho) * asymmetry
    second_only = (1 - rho) * (1 - asymmetry)
    return (
        f"With ρ = {rho:.2g} and λ = {asymmetry:.2g}, a feature that two items share "
        f"raises their similarity by {rho:.2g} times its weight. A feature that only the "
        f"first item (the row) has lowers it by {first_only:.2g} times its weight, and one that "
        f"only the second has by {second_only:.2g} times its weight."
    )


def _ratio(rho: float) -> str:
    return (
        "A pair's similarity is the share of its items' features that both have, by weight. "
        f"With ρ = {rho:.2g}, a feature that both have counts "
        f"{2 * rho / (1 - rho):.2g} times as much as a feature that only one has. "
        "The weights add up to 1, with that of a universal feature that every item has."
    )
