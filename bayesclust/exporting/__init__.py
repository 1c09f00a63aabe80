"""A folder of results: the report, the saved result, and what a paper needs."""
