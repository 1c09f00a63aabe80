"""The posterior over structures, by reversible-jump MCMC with parallel tempering."""
