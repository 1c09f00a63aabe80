"""Whether the data can tell a model's parameters apart."""

from collections.abc import Sequence

import numpy as np

from bayesclust.data.features import Features
from bayesclust.errors import InputError, counted, listed
from bayesclust.model.basis import Basis
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.derivatives import jacobian

# A column is dependent when this little of its squared length lies outside the others' span.
RANK_TOLERANCE = 1e-10
# Features are degenerate at a few values of a free shape or at all, so these are unremarkable.
ORDINARY_SHAPES = {"rho": 0.3679, "asymmetry": 0.618}
MOST_NAMED = 6  # features, in one message


def pivots(design: np.ndarray) -> np.ndarray:
    """The squared length of each column outside the span of those before it; 0 if negligible."""
    squares = np.zeros(design.shape[1])
    diagonal = np.diagonal(np.linalg.qr(design, mode="r"))
    squares[: len(diagonal)] = diagonal**2
    least = RANK_TOLERANCE * np.maximum((design**2).sum(axis=0), 1)
    return np.where(squares > least, squares, 0)


def log_det_gram(design: np.ndarray) -> float:
    """ln det(designᵀ design); NaN if it is singular, where no criterion is defined."""
    squares = pivots(design)
    return float(np.log(squares).sum()) if squares.all() else np.nan


def redundant_features(design: np.ndarray, n_features: int) -> np.ndarray:
    """Which features add nothing to those before them and to the constant, if the design has it."""
    order = [*range(n_features, design.shape[1]), *range(n_features)]
    return pivots(design[:, order])[design.shape[1] - n_features :] == 0


def _ordinary(rule: Rule) -> Rule:
    return rule.at(**{shape: ORDINARY_SHAPES[shape] for shape in rule.free})


def ordinary_jacobian(
    rule: Rule, basis: Basis, shapes: Sequence[str] = (), has_constant: bool = True
) -> np.ndarray:
    """J at shapes and parameters where it has as high a rank as it ever has."""
    parameters = 3 + np.sin(np.arange(basis.n_features + 1))
    return jacobian(_ordinary(rule), basis, parameters / parameters.sum(), shapes, has_constant)


def identified_shapes(rule: Rule, basis: Basis, has_constant: bool) -> tuple[str, ...]:
    """The free shapes whose effect no change of the other parameters can mimic."""
    lengths = pivots(ordinary_jacobian(rule, basis, rule.free, has_constant))[-len(rule.free) :]
    return tuple(shape for shape, length in zip(rule.free, lengths, strict=True) if length)


def check_features(rule: Rule, features: Features, basis: Basis, has_constant: bool) -> None:
    """Refuse features of the wrong size, and those whose weights cannot be told apart."""
    sideless = _ordinary(rule).sideless(basis.n_features)
    check_sizes(features, sideless)
    rho = None if "rho" in rule.free else rule.rho
    check_rank(features, ordinary_jacobian(rule, basis, (), has_constant), rho, sideless)


def check_sizes(features: Features, sideless: np.ndarray) -> None:
    """Features hold 2 to n − 1 items: a one-item feature sends the GCC to −∞ as ρ nears 1."""
    least = np.where(sideless, 1, 2)  # without sides, one item stands for all the others
    for name, inside, smallest in zip(features.names, features.members.T, least, strict=True):
        size = int(inside.sum())
        if size == len(inside):
            raise InputError(
                f"Feature {name!r} holds every item, and so is the same as the constant."
            )
        if size < smallest:
            which = f" ({listed(np.array(features.labels)[inside])})" if size else ""
            raise InputError(
                f"Feature {name!r} holds {counted(size, 'item')}{which}, but needs at least 2."
            )


def check_rank(
    features: Features, design: np.ndarray, rho: float | None, sideless: np.ndarray
) -> None:
    """Name the first feature that is redundant. The design may end with the constant."""
    n_features = len(features.names)
    redundant = redundant_features(design, n_features)
    if not redundant.any():
        return
    column = int(redundant.argmax())
    names = [*map(repr, features.names), "the constant"]
    earlier = np.array([*range(n_features, design.shape[1]), *range(column)], dtype=int)
    combination = np.linalg.lstsq(design[:, earlier], design[:, column])[0]
    others = [names[other] for other in earlier[abs(combination) > 1e-6]]
    if not others:
        cause = "affects no observed pair"
    elif len(others) == 1:
        cause = f"has the same effect as {others[0]}"
    else:
        cause = f"is a combination of {', '.join(others[:MOST_NAMED])}"
        if len(others) > MOST_NAMED:
            cause += f" and {len(others) - MOST_NAMED} more"
    where = "" if rho is None else f" at ρ = {rho:g}"
    message = f"The features are degenerate{where}: {names[column]} {cause}."
    if sideless.any():
        message += " A distinctive feature and its complement are the same feature."
    raise InputError(message)
