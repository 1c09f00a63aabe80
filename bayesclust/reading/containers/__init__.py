"""One file for each kind of file, or of object, that can hold the data."""
