# Prints the stress that MASS::sammon reaches on the wine rows, in the feature space of an RBF kernel.
# Run it in this folder: Rscript sammon.R
rows <- read.csv("../data/reference/inputs/wine_train.csv")
gamma <- 0.2
distances <- sqrt(2 - 2 * exp(-gamma * dist(rows[, -ncol(rows)])^2))
print(MASS::sammon(distances, niter = 1000, tol = 1e-9, trace = FALSE)$stress, digits = 9)
