"""PyMC, which takes seconds more to import than the sampler, and which only `build_model` needs."""

import bayesclust.stacks  # noqa: F401 (it comes first, to set up the caches and import ArviZ)

# isort: split
import pymc as pm
import pytensor
import pytensor.tensor as pt

__all__ = ["pm", "pt", "pytensor"]
