"""Similarity data, and the readers that make it."""
