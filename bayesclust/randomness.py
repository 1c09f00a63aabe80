"""One meaning for every ``random_seed`` argument."""

import secrets

import numpy as np

from bayesclust.errors import check_count

RandomSeed = int | np.random.Generator | None


def resolve_seed(random_seed: RandomSeed) -> int:
    """Return an integer seed, drawing one if need be, so that any run can be repeated."""
    if random_seed is None:
        return secrets.randbits(31)
    if isinstance(random_seed, np.random.Generator):
        return int(random_seed.integers(2**31))
    return check_count("random_seed", random_seed, least=0)
