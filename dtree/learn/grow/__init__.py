"""Growing a set of trees in one descent, each without a row of its own."""
