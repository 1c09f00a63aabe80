"""The search for features."""
