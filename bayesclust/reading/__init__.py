"""Files in and out: the readers, and the saved format."""
