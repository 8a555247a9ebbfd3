"""`dtree.leave_one_out` and `dtree.assess`: held-out predictions and scores, in Python."""
