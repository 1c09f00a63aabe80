"""What a search was asked."""

from dataclasses import dataclass, field, replace

from bayesclust.data.features import NamedLists, check_feature_count
from bayesclust.errors import check_choice, check_effort
from bayesclust.model.criteria import CRITERIA
from bayesclust.model.families import family_named
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.base import Rule, Tensor
from bayesclust.model.rules.options import check_shape_values, is_free, set_shapes, shape_option
from bayesclust.searching.tuning import TUNING


@dataclass(frozen=True)
class SearchSettings:
    """The arguments that repeat a search: ``search(data, **dataclasses.asdict(settings))``."""

    model: str = "contrast"
    sigma: float | str | None = None  # in the data's own units, or "auto"; None if there is no σ
    rho: tuple[float, ...] | str | None = None  # or "free"; None in a model without it
    asymmetry: float | str | None = None
    criterion: str = "gcc"
    structure_cost: bool = True
    n_features: int | None = None
    max_features: int | None = None  # None only until the search has found how much room it needs
    effort: float = 1
    random_seed: int = 0
    likelihood: str = "gaussian"
    by: str | None = None
    keep: NamedLists | None = field(default=None, hash=False)
    candidates: NamedLists | None = field(default=None, hash=False, repr=False)


def rho_grid(settings: SearchSettings) -> tuple[Tensor, ...]:
    if isinstance(settings.rho, tuple):
        return settings.rho
    return rule_named(settings.model).grid


def climbers_rule(settings: SearchSettings) -> Rule:
    """Its ρ is the grid's first, and is never free."""
    rule = rule_named(settings.model)
    return set_shapes(rule, rho=rho_grid(settings)[0], asymmetry=settings.asymmetry)


def checked_settings(asked: SearchSettings, rho: object) -> SearchSettings:
    """Refuse bad settings, and spell out the defaults. `rho` is the option as users give it."""
    rule = set_shapes(rule_named(asked.model), asymmetry=asked.asymmetry)
    grid: tuple[float, ...] | str | None = None
    if is_free(rho):
        set_shapes(rule, rho="free")  # refuses a model without ρ
        grid = "free"
    elif rho is not None:
        grid = check_shape_values(rule, "rho", rho)
    elif "rho" in rule.shapes:
        grid = rule.grid

    # Without a given σ, nothing else keeps features out of the noise.
    always_pays = asked.sigma in ("auto", None) or asked.candidates is not None
    pays = bool(asked.structure_cost) or always_pays
    n_features = asked.n_features
    if n_features is not None:
        n_features = check_feature_count("n_features", n_features)
    max_features = asked.max_features
    if max_features is not None:
        max_features = check_feature_count("max_features", max_features)
    elif not pays:  # noise never runs out of features, so there is no end to reach
        max_features = TUNING.feature_caps[0]
    return replace(
        asked,
        model=rule.name,
        likelihood=family_named(asked.likelihood).name,
        rho=grid,
        asymmetry=shape_option(rule, "asymmetry"),
        criterion=check_choice("criterion", asked.criterion, CRITERIA),
        structure_cost=pays,
        n_features=n_features,
        max_features=max_features,
        effort=check_effort(asked.effort),
    )
