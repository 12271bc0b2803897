"""Finds the Python that runs programs."""
