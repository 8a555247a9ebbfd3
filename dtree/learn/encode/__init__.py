"""A dataset as the learner takes it: its rows, their codes and hashes, and its constants."""
