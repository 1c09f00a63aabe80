"""The saved format, and its migrations. docs/format.md defines it."""
