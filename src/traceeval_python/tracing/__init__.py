"""Runs programs under CPython, and witnesses their calls with one of two engines."""
