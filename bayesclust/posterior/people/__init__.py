"""The hierarchical posterior of a fit by participant or group."""
