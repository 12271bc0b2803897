"""Harnesses that a model writes, in any language whose backend has a slicer."""
