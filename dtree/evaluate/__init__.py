"""Folds, metrics, and the comparison of algorithms over datasets."""
