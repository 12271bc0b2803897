"""Tells the core how a Python file can be cut into an excerpt."""
