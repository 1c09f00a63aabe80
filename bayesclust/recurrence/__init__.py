"""Which features recur: a sparse convex fit to each resample, and what those fits agree on."""
