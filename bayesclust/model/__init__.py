"""Similarity rules, criteria and fitted models."""
