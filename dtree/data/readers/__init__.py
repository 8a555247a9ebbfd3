"""Bytes, to a table of cells: a module for each format."""
