"""Draws of the weights, given the features."""
