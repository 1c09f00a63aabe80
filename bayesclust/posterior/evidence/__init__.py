"""The evidence, and Laplace's approximation to it."""
