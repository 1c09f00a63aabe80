"""The compiled kernels, which score and change structures under weighted least squares."""
