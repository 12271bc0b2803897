"""Reads a source's library, and gives it to the drivers: converted tests, and those that a model writes."""
