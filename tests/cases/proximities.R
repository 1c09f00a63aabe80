# Writes proximities.RData. It needs the package proxy.
items <- c("cup", "mug", "fork", "spoon")
gaps <- structure(c(1L, 5L, NA, 4L, 6L, 2L), Size = 4L, Labels = items, Diag = FALSE, Upper = FALSE, class = "dist")
traits <- matrix(c(1, 1, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 0, 0, 1, 1) > 0, 4, dimnames = list(items, NULL))
alike <- proxy::simil(traits, method = "Jaccard")
save(gaps, alike, file = "proximities.RData")
