"""What a file leaves unsaid: where its table is, and each column's type and role."""
