"""Files and data frames, turned into a typed table and its schema."""
