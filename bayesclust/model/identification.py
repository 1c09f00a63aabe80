"""Whether the data can tell a model's parameters apart."""

import numpy as np

from bayesclust.data.features import Features
from bayesclust.errors import InputError, counted, listed
from bayesclust.model.least_squares import redundant_features

MOST_NAMED = 6  # features, in one message


def check_sizes(features: Features, sideless: np.ndarray) -> None:
    """Features hold 2 to n − 1 items: a one-item feature sends the GCC to −∞ as ρ nears 1."""
    least = np.where(sideless, 1, 2)  # without sides, one item stands for all the others
    for name, inside, smallest in zip(features.names, features.members.T, least, strict=True):
        size = int(inside.sum())
        if size == len(inside):
            raise InputError(f"Feature {name!r} holds every item, which is the constant's job.")
        if size < smallest:
            which = f" ({listed(np.array(features.labels)[inside])})" if size else ""
            raise InputError(
                f"Feature {name!r} holds {counted(size, 'item')}{which}, but needs at least 2."
            )


def check_rank(
    features: Features, design: np.ndarray, rho: float | None, sideless: np.ndarray
) -> None:
    """Refuse features whose weights cannot be told apart. The design may end with the constant."""
    if not (redundant := redundant_features(design, len(features.names))).any():
        return
    column, names = int(redundant.argmax()), [*map(repr, features.names), "the constant"]
    earlier = np.array([*range(len(features.names), design.shape[1]), *range(column)], dtype=int)
    others = earlier[abs(np.linalg.lstsq(design[:, earlier], design[:, column])[0]) > 1e-6].tolist()
    if not others:
        cause = "affects no observed pair"
    elif len(others) == 1:
        cause = f"has the same effect as {names[others[0]]}"
    else:
        cause = f"is a combination of {', '.join(names[other] for other in others[:MOST_NAMED])}"
        if len(others) > MOST_NAMED:
            cause += f" and {len(others) - MOST_NAMED} more"
    where = "" if rho is None else f" at ρ = {rho:g}"
    hint = " A distinctive feature and its complement are the same feature." * bool(sideless.any())
    raise InputError(f"The features are degenerate{where}: {names[column]} {cause}.{hint}")
