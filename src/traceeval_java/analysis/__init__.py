"""Reads Java without a compiler, for the index, the static baseline and the rewriter."""
