"""A rule's settings, as users give them, and the data that it can take."""

from collections.abc import Sequence

from bayesclust.data.features import per_feature
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, as_list, check_choice, is_number
from bayesclust.model.rules.base import Rule, Tensor

NONLINEAR_ITEM_LIMIT = 200  # every fit works through every pair


def is_free(value: object) -> bool:
    return isinstance(value, str) and value.lower() == "free"


def check_shape(rule: Rule, shape: str, value: Tensor) -> float:
    if shape not in rule.shapes:
        raise InputError(f"The {rule.name} model has no {shape}.")
    low, high = rule.limits
    if not is_number(value) or not low <= value <= high:
        model = "" if rule.limits == Rule.limits else f"In the {rule.name} model, "
        raise InputError(
            f"{model}{shape} must be a number from {low:g} to {high:g}, not {value!r}."
        )
    return float(value)


def check_shape_values(rule: Rule, shape: str, values: object) -> tuple[float, ...]:
    """One value or several, as a sorted tuple."""
    listed_values = as_list(values)
    if not listed_values:
        raise InputError(f"{shape} is an empty sequence: give at least one value from 0 to 1.")
    return tuple(sorted({check_shape(rule, shape, value) for value in listed_values}))


def set_shapes(rule: Rule, **shapes: float | str | None) -> Rule:
    """Each is a number, "free", or None for no change."""
    for shape, value in shapes.items():
        if value is None:
            continue
        if is_free(value):
            number = check_shape(rule, shape, getattr(rule, shape))
            free = {*rule.free, shape}
        else:
            number = check_shape(rule, shape, value)
            free = {*rule.free} - {shape}
        rule = rule.at(**{shape: number}, free=tuple(name for name in rule.shapes if name in free))
    return rule


def shape_option(rule: Rule, shape: str) -> float | str | None:
    """The value that `set_shapes` would take to give this shape."""
    return "free" if shape in rule.free else getattr(rule, shape)


def set_kinds(rule: Rule, kinds: object, names: Sequence[str]) -> Rule:
    """Apply a user's kinds to the features of these names."""
    if not rule.kind_names:
        if kinds is not None:
            raise InputError(f'The {rule.name} model has no kinds. They are for model="mixed".')
        return rule
    if kinds is None:
        raise InputError('The mixed model needs kinds: each feature "common" or "distinctive".')
    given = per_feature("kinds", kinds, names)
    return rule.at(kinds=tuple(check_choice("A kind", kind, rule.kind_names) for kind in given))


def data_for(rule: Rule, data: Similarity) -> Similarity:
    """The data as this rule is fitted to them."""
    if "asymmetry" in rule.shapes:
        return data.ordered()
    if rule.is_linear:
        return data
    if data.n_items > NONLINEAR_ITEM_LIMIT:
        raise InputError(
            f"The {rule.name} model takes at most {NONLINEAR_ITEM_LIMIT} items, and the data have "
            f"{data.n_items:,}."
        )
    scale = data.scale
    if scale.origin == "observed" and (data.responses.raw_values() % 1 > 0).any():
        raise InputError(
            f"The {rule.name} model has no additive constant, so its fit depends on where the "
            f"scale ends. These values run from {scale.low:g} to {scale.high:g}, which need not be "
            "its ends. Read the data with scale=(LOW, HIGH) (--scale LOW HIGH)."
        )
    return data
