"""Where the weights come from, one prior to a file."""
