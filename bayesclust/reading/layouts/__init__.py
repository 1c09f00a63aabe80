"""One file for each way of arranging data in a table."""
