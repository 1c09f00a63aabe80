"""Features for studies with so many items that a search of each resample would cost too much."""
