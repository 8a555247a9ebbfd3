"""A fitted tree as text, rules, code and drawings."""
