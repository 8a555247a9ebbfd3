# Prints the seconds of one rpart fit with its own 10-fold cross-validation, on an ARFF file.
library(rpart)
rows <- foreign::read.arff(commandArgs(TRUE)[1])
control <- rpart.control(xval = 10, cp = 0)
once <- function() system.time(rpart(y ~ ., rows, control = control))[["elapsed"]]
first <- once()
cat(if (first > 2) first else min(first, once(), once()))
