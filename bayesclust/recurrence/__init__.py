"""Which features recur: a sparse convex fit to each resample, and what those fits agree on.

1. A search of all the data gives σ, and `selection` the ρ at which features are listed.
2. In `resampling`, a `Finder` gives each resample a `lasso` and a short search of its own.
3. A feature's support is the share of the resamples in which either has a near match to it.
4. The `consensus` takes first the features that recur exactly, then the most typical of those with
   enough near matches, and then tentative ones. `selection` has the GCC choose among them.

Beside this, `rho` gives the interval for ρ, and `rivals` sets features against a tree and a space.
"""
