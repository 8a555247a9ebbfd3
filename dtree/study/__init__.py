"""A study: its YAML, the jobs that it calls for, and the folder that holds their results."""
