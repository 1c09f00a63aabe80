"""Files become a `Table` of text cells, or an array. Layouts turn a table into observations."""
