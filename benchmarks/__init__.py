"""dtree beside its peers, in one run."""
