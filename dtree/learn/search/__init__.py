"""Finding a node's best split, for its rows and for its rows less any one of them."""
