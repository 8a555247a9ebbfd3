"""One node's best split, with all its rows and without each of some."""
