# Arguments: cp, each column's number of values (0 for numbers), the loss matrix by rows, and a CSV
# file. Prints a line of JSON for each node. Node n has the children 2n, the left, and 2n + 1.
# A test is [feature, threshold, "<" or ">="], for what goes left, or [feature, sides], with a
# letter for each value: L, R, or - if it is not at the node. The split comes before its surrogates.
library(rpart)

arguments <- commandArgs(trailingOnly = TRUE)
numbers <- function(text) as.numeric(strsplit(text, ",")[[1]])
sizes <- numbers(arguments[2])
loss <- numbers(arguments[3])
rows <- read.csv(arguments[4], header = FALSE, na.strings = "?")
names(rows) <- c(paste0("x", seq_along(sizes[-1]) - 1), "y")
for (at in which(sizes > 0)) rows[[at]] <- factor(rows[[at]], paste0("v", 1:sizes[at] - 1))

control <- rpart.control(cp = as.numeric(arguments[1]), xval = 0, maxcompete = 0)
tree <- if (length(loss) > 1) {
    loss <- matrix(loss, sqrt(length(loss)), byrow = TRUE)
    rpart(y ~ ., rows, parms = list(loss = loss), control = control)
} else {
    rpart(y ~ ., rows, control = control)
}

describe <- function(at) {
    feature <- substring(rownames(tree$splits)[at], 2)
    kind <- tree$splits[at, "ncat"]
    index <- tree$splits[at, "index"]
    if (kind < 2) return(sprintf('[%s,%.12g,"%s"]', feature, index, if (kind < 0) "<" else ">="))
    sides <- c("L", "-", "R")[tree$csplit[index, 1:kind]]
    sprintf('[%s,"%s"]', feature, paste(sides, collapse = ""))
}

used <- 0
for (at in seq_len(nrow(tree$frame))) {
    node <- tree$frame[at, ]
    n_tests <- (node$var != "<leaf>") + node$nsurrogate
    tests <- vapply(used + seq_len(n_tests), describe, "")
    used <- used + n_tests
    cat(sprintf(
        '{"node":%s,"rows":%d,"risk":%.12g,"predicted":%.12g,"tests":[%s]}\n', rownames(node),
        node$n, node$dev, node$yval - is.factor(rows$y), paste(tests, collapse = ",")
    ))
}
