"""Priors, posteriors and evidence."""
