"""Runs programs under Node, and witnesses their calls with one of two engines."""
