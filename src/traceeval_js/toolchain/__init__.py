"""Finds Node, and compiles what Node cannot run as it is."""
