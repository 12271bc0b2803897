"""Splits a built corpus and describes it. It needs no backend."""
