"""The plots. `bayesclust.plots` is their public home."""
