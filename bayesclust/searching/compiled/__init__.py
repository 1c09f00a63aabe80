"""The compiled climber, for conjugate models."""
