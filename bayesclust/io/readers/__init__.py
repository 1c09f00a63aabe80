"""A container becomes a `Table` of text cells, or an array. A layout turns a table into data."""
