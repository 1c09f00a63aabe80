"""How often the checks on values stop faulty studies, and honest ones."""

import numpy as np

from harness import header, row
from studies_of_values import FAULTY, HONEST, SUBTLE, is_stopped


def values():
    """200 simulated studies of each kind, with 8 to 40 items and 1 to 30 participants"""
    header("values", "kind", "stopped")
    for title, kinds in ("honest", HONEST), ("faulty", FAULTY), ("subtle", SUBTLE):
        for name in kinds:
            row(title, name, f"{np.mean([is_stopped(name, seed) for seed in range(200)]):.1%}")


PARTS = [values]
