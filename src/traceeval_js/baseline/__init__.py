"""`baseline:static`: a flow analysis that never runs the program."""
