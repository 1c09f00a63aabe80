# Writes objects.RData.
items <- c("cup", "mug", "fork", "θ")
d <- structure(1:6 + 0, Size = 4L, Labels = items, Diag = FALSE, Upper = FALSE, class = "dist")
m <- as.matrix(d)
square <- as.data.frame(m)
long <- as.data.frame(as.table(m))
long <- long[as.integer(long$Var1) < as.integer(long$Var2), ]
cube <- array(c(m, 2 * m), c(4, 4, 2), list(items, items, c("ann", "bob")))
each <- list(ann = d, bob = 2 * d)
shown <- rep(c("a", "b", "c", "d"), each = 4)
counts <- table(shown, chosen = replace(shown, 1, "b"))
save(d, m, square, long, cube, each, counts, file = "objects.RData")
