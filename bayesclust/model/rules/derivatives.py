"""How a rule's predictions move with its parameters and its shapes."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from bayesclust.model.basis import Basis
from bayesclust.model.rules.base import Rule


def gradient(rule: Rule, basis: Basis, parameters: np.ndarray) -> np.ndarray:
    """The derivatives in the parameters: from (..., n_parameters) to (..., n_rows, n_parameters).

    A linear rule's is its design X, whatever the parameters. For a regression's basis, XᵀX is the
    complexity matrix G.
    """
    designs = rule.designs(basis)
    if rule.is_linear:
        return designs[0]
    slopes = rule.link_slopes([parameters @ design.T for design in designs], basis.ones)
    terms = [slope[..., None] * design for slope, design in zip(slopes, designs, strict=True)]
    return reduce(np.add, terms)


def design_slopes(rule: Rule, basis: Basis, shape: str) -> list[np.ndarray]:
    """The derivative of each of `Rule.designs` in a shape."""
    lows = rule.at(**{shape: 0.0}).designs(basis)
    highs = rule.at(**{shape: 1.0}).designs(basis)
    return [high - low for low, high in zip(lows, highs, strict=True)]


def shape_slope(rule: Rule, basis: Basis, parameters: np.ndarray, shape: str) -> np.ndarray:
    """The derivative in a shape: from (..., n_parameters) to (..., n_rows)."""
    changes = [parameters @ slope.T for slope in design_slopes(rule, basis, shape)]
    if rule.is_linear:
        return changes[0]
    slopes = rule.link_slopes([parameters @ design.T for design in rule.designs(basis)], basis.ones)
    return reduce(np.add, map(np.multiply, slopes, changes))


def tangent(rule: Rule, n_features: int, has_constant: bool = True) -> np.ndarray:
    """(n_parameters, n_directions): the directions in which the parameters can move."""
    if rule.is_linear:
        return np.eye(n_features + 1, n_features + has_constant)
    # The weights add up to 1, so what a feature gains, the universal one loses.
    return np.vstack([np.eye(n_features), -np.ones(n_features)])


def jacobian(
    rule: Rule,
    basis: Basis,
    parameters: np.ndarray,
    shapes: Sequence[str] = (),
    has_constant: bool = True,
) -> np.ndarray:
    """J, with a column for each direction of `tangent`, and then one for each of these shapes."""
    directions = tangent(rule, basis.n_features, has_constant)
    columns = [gradient(rule, basis, parameters) @ directions]
    for shape in shapes:
        columns.append(shape_slope(rule, basis, parameters, shape)[..., None])
    return np.concatenate(columns, axis=-1)
