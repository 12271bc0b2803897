"""Turns pytest tests, unittest cases and doctests into plain scripts."""
