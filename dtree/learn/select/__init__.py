"""Reading subtrees and predictions out of a set of grown trees, which is left as it is."""
