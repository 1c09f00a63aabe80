"""What was measured, in its own units, one kind to a file."""
