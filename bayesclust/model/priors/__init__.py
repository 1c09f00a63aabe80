"""Where the weights come from, one prior to a file. `model.bayesian` picks the one that suits."""
