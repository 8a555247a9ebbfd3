"""A fitted tree as flat arrays: predict, save, load."""
