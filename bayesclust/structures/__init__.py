"""The posterior over structures, by reversible-jump MCMC with parallel tempering.

The kernels (`weights`, `moves`, `sweeps`) work on a `state`. A `chain` drives them, and `running`
runs the chains in parallel. `sample` gathers their `draws`, which `tally`, `support` and `mixing`
describe. `path`, `anchor` and `factors` give the evidence and the Bayes factors for ρ.
"""
