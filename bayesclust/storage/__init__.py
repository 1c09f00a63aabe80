"""The saved format, and its migrations. docs/saved-files.md defines it."""
