"""The shared descent: many trees grown at once, each without one row. A fit leaves out none."""
